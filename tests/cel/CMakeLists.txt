muster_test(cel LIBRARIES muster_cel)

# Not built by default. With Clang:
#   cmake -B build-fuzz -DMUSTER_TESTS=ON -DCMAKE_CXX_FLAGS=-fsanitize=fuzzer-no-link -DMUSTER_SANITIZE=address,undefined
#   cmake --build build-fuzz --target cel_fuzzer && build-fuzz/cel_fuzzer -max_total_time=60
if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang")
  add_executable(cel_fuzzer EXCLUDE_FROM_ALL fuzzer.cc)
  target_include_directories(cel_fuzzer PRIVATE ${PROJECT_SOURCE_DIR})
  target_link_libraries(cel_fuzzer PRIVATE muster_cel)
  target_link_options(cel_fuzzer PRIVATE -fsanitize=fuzzer)
  set_target_properties(cel_fuzzer PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
endif()
