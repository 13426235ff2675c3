kind: Scenario
description: Six SparkApplications with dynamic allocation arrive together. Drivers alone must not fill the cluster.
steps:
  - nodes: {name: n1, gpus: 0, cpu: 6}
  - slowToStart: app-0-driver app-1-driver app-2-driver app-3-driver app-4-driver app-5-driver
  - apply:
      apiVersion: sparkoperator.k8s.io/v1beta2
      kind: SparkApplication
      metadata: {name: app-0..5}
      spec:
        batchScheduler: muster
        dynamicAllocation: {enabled: true, initialExecutors: 1, maxExecutors: 4}
        driver: {cores: 1}
        executor: {cores: 2}
  - wait: 20s
  - ready: app-0-driver app-1-driver app-2-driver app-3-driver app-4-driver app-5-driver
  - wait: 3h
  - expect: {bound: app-0-driver app-0-exec-1}
