muster_library(model)
