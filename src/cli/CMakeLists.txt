find_package(CLI11 REQUIRED)

muster_library(cli USES scheduler simulator agent)
target_link_libraries(muster_cli PRIVATE CLI11::CLI11)
target_compile_definitions(muster_cli PUBLIC MUSTER_VERSION="${PROJECT_VERSION}")

add_executable(muster main.cc)
target_link_libraries(muster PRIVATE muster_cli)
set_target_properties(muster PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
