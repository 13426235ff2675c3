muster_test(engine LIBRARIES muster_engine rapidcheck)
