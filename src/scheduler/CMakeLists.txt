muster_library(scheduler USES engine objects kube server)
