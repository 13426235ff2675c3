muster_test(engine LIBRARIES muster_engine muster_objects rapidcheck)

# The property tests are too slow to run all their seeds under sanitizers, so the optimised build runs them too.
if(CMAKE_BUILD_TYPE STREQUAL Release AND NOT unit IN_LIST MUSTER_TEST_LABELS)
  set_target_properties(engine_test PROPERTIES EXCLUDE_FROM_ALL OFF)
  add_test(NAME properties COMMAND engine_test --gtest_brief=1 --gtest_filter=Invariants.*:Oracle.*)
  set_tests_properties(properties PROPERTIES LABELS e2e TIMEOUT 900)
endif()
