muster_library(engine USES model cel LIBRARIES Boost::headers)
