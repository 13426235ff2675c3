muster_test(agent LIBRARIES muster_agent muster_support)

add_subdirectory(nvml)
get_target_property(sources agent_test SOURCES)
list(FILTER sources EXCLUDE REGEX "/nvml/stand_in\\.cc$")
set_target_properties(agent_test PROPERTIES SOURCES "${sources}")
add_dependencies(agent_test nvml_stand_in)

# Not built by default. With Clang:
#   cmake -B build-fuzz -DMUSTER_TESTS=ON -DCMAKE_CXX_FLAGS=-fsanitize=fuzzer-no-link -DMUSTER_SANITIZE=address,undefined
#   cmake --build build-fuzz --target agent_fuzzer
#   mkdir build-fuzz/corpus && build-fuzz/agent_fuzzer -max_total_time=60 build-fuzz/corpus tests/agent/data
if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  add_executable(agent_fuzzer EXCLUDE_FROM_ALL fuzzer.cc)
  target_link_libraries(agent_fuzzer PRIVATE muster_agent)
  target_link_options(agent_fuzzer PRIVATE -fsanitize=fuzzer)
  set_target_properties(agent_fuzzer PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
endif()
