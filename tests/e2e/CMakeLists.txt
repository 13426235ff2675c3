muster_test(e2e LABEL e2e SHARDS 4 LIBRARIES muster_support muster_simulator muster_web muster_agent)
add_dependencies(e2e_test muster nvml_stand_in)
