muster_test(cli LIBRARIES muster_cli)
