# A stand-in for libnvidia-ml.so.1. Like the real one, it has none of this build type's flags and no sanitizers.
string(TOUPPER ${CMAKE_BUILD_TYPE} build_type)
set(CMAKE_CXX_FLAGS_${build_type} "")
add_library(nvml_stand_in MODULE stand_in.cc)
target_include_directories(nvml_stand_in PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_compile_options(nvml_stand_in PRIVATE -fno-sanitize=all)
target_link_options(nvml_stand_in PRIVATE -fno-sanitize=all)
set_target_properties(nvml_stand_in PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
