find_package(OpenSSL REQUIRED)
find_package(Threads REQUIRED)
# Debian's CMake package for prometheus-cpp also asks for what its HTTP parts need, so link the core alone.
find_library(PROMETHEUS_CORE prometheus-cpp-core REQUIRED)
muster_library(server LIBRARIES ${PROMETHEUS_CORE} Threads::Threads)
target_link_libraries(muster_server PRIVATE Boost::headers OpenSSL::SSL)
