muster_test(formats LIBRARIES muster_formats)
