find_library(UTF8PROC_LIBRARY utf8proc REQUIRED)
muster_library(simulator USES engine objects formats)
target_link_libraries(muster_simulator PRIVATE ${RE2_LIBRARY} ${UTF8PROC_LIBRARY})

include(../pages/embed.cmake)
muster_embed(muster_simulator report_style.h kReportStyle FILES uplot.css ../pages/base.css report/report.css)
muster_embed(muster_simulator report_script.h kReportScript
             FILES uplot.js ../pages/dom.js ../pages/format.js ../pages/palette.js ../pages/chart.js report/report.js)
