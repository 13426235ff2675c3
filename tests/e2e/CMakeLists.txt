muster_test(e2e LABEL e2e SHARDS 4 LIBRARIES muster_support muster_simulator)
add_dependencies(e2e_test muster)
