kind: Scenario
description: A Spark driver starts only with room for its executors, which is held.
steps:
  - nodes: {name: n1..2}
  - slowToStart: etl-driver
  - apply:
      apiVersion: sparkoperator.k8s.io/v1beta2
      kind: SparkApplication
      metadata: {name: etl}
      spec:
        batchScheduler: muster
        driver: {cores: 1}
        executor: {instances: 2, cores: 1, gpu: {name: nvidia.com/gpu, quantity: 8}}
  - expect: {bound: etl-driver, absent: etl-exec-1..2}
  - pods: {name: other, gpus: 1}
  - expect: {pending: other}
  - restart: scheduler
  - expect: {pending: other}
  - ready: etl-driver
  - expect: {bound: etl-driver etl-exec-1..2, neverBound: other, evicted: []}
