muster_library(health USES model)
