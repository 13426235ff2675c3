muster_test(web LIBRARIES muster_web)
