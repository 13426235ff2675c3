find_package(OpenSSL REQUIRED)
muster_test(server LIBRARIES muster_server OpenSSL::SSL)
