find_package(OpenSSL REQUIRED)
muster_library(scheduler USES engine objects kube server web)
target_link_libraries(muster_scheduler PRIVATE OpenSSL::Crypto)
