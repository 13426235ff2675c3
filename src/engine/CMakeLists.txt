muster_library(engine USES model LIBRARIES Boost::headers)
