find_library(RE2_LIBRARY re2 REQUIRED)
find_package(pegtl 3 REQUIRED)
muster_library(cel USES model LIBRARIES ${RE2_LIBRARY} taocpp::pegtl)
