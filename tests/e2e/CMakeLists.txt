muster_test(e2e LABEL e2e SHARDS 4 LIBRARIES muster_support)
if(TARGET muster)
  add_dependencies(e2e_test muster)
endif()
