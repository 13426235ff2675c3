# ctest does not know this program, which runs only inside the sandbox that run.sh makes.
find_package(PkgConfig REQUIRED)
pkg_check_modules(NGHTTP2 REQUIRED IMPORTED_TARGET libnghttp2)
muster_test(node LABEL node LIBRARIES muster_support PkgConfig::NGHTTP2)
target_include_directories(node_test SYSTEM PRIVATE ${PROTOZERO_INCLUDE})
add_dependencies(node_test muster nvml_stand_in)
