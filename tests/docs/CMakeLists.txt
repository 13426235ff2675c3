muster_test(docs LIBRARIES muster_objects)
