muster_library(web USES engine objects server)
