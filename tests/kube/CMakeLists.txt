muster_test(kube LIBRARIES muster_kube muster_support)
