muster_test(health LIBRARIES muster_health)
