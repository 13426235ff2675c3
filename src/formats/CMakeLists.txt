find_package(simdjson REQUIRED)
find_package(yaml-cpp REQUIRED)
muster_library(formats LIBRARIES Boost::json)
target_link_libraries(muster_formats PRIVATE simdjson::simdjson yaml-cpp)
