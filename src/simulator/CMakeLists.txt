muster_library(simulator USES engine objects formats)
