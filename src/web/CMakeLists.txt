muster_library(web USES engine objects server)

include(../pages/embed.cmake)
muster_embed(muster_web dashboard_html.h kDashboardHtml FILES pages/index.html)
muster_embed(muster_web dashboard_style.h kDashboardStyle FILES uplot.css ../pages/base.css pages/style.css)
muster_embed(muster_web dashboard_script.h kDashboardScript FILES
             uplot.js ../pages/dom.js ../pages/format.js ../pages/palette.js ../pages/chart.js
             pages/address.js pages/api.js pages/patch.js pages/parts.js pages/banner.js pages/colours.js pages/map.js
             pages/gpu_detail.js pages/jobs.js pages/cluster.js pages/job.js pages/timeline.js pages/teams.js pages/app.js)
