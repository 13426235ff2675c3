muster_test(model LIBRARIES muster_model)
