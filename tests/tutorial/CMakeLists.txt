muster_test(tutorial LABEL e2e LIBRARIES muster_support ${RE2_LIBRARY})
add_dependencies(tutorial_test muster)
