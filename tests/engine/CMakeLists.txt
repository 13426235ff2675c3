muster_test(engine LIBRARIES muster_engine muster_objects rapidcheck)

# The property tests are too slow to run all their seeds under sanitizers, so the optimised build runs them too.
if(CMAKE_BUILD_TYPE STREQUAL Release AND NOT unit IN_LIST MUSTER_TEST_LABELS)
  set_target_properties(engine_test PROPERTIES EXCLUDE_FROM_ALL OFF)
  add_test(NAME properties COMMAND engine_test --gtest_brief=1 --gtest_filter=Invariants.*:Oracle.*)
  set_tests_properties(properties PROPERTIES LABELS e2e TIMEOUT 900)
endif()

# With the ledger's include path, the layer before it is found and the one after it is not.
if(unit IN_LIST MUSTER_TEST_LABELS)
  add_test(NAME engine_layers
           COMMAND ${CMAKE_CXX_COMPILER} -std=c++20 -E -o /dev/null -x c++ /dev/null
                   "-I$<JOIN:$<TARGET_PROPERTY:muster_engine_ledger,INCLUDE_DIRECTORIES>,;-I>"
                   -include engine/quota/quota.h -include engine/constraints/constraint.h
           COMMAND_EXPAND_LISTS)
  set_tests_properties(engine_layers PROPERTIES LABELS unit PASS_REGULAR_EXPRESSION "error: .?engine/constraints/")
endif()
