# A real control plane for the demo, the end-to-end tests and the benchmark. Nothing here needs GoogleTest.
find_package(OpenSSL REQUIRED)
file(GLOB sources CONFIGURE_DEPENDS *.cc)
list(FILTER sources EXCLUDE REGEX "/main\\.cc$")
add_library(muster_support STATIC ${sources})
target_include_directories(muster_support PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(muster_support PUBLIC muster_formats muster_kube muster_model PRIVATE OpenSSL::Crypto)

add_executable(with_control_plane main.cc)
target_link_libraries(with_control_plane PRIVATE muster_support)
set_target_properties(with_control_plane PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
muster_quick_to_compile(muster_support with_control_plane)
