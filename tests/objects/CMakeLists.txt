muster_test(objects LIBRARIES muster_objects)
