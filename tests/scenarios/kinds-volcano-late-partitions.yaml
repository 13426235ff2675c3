kind: Scenario
description: A task that has partitions and follows another does not keep that one from starting.
anchors:
  - &pod {spec: {containers: [{name: c, image: none, resources: {limits: {nvidia.com/gpu: 4}}}]}}
steps:
  - nodes: {name: n1..2}
  - apply:
      apiVersion: batch.volcano.sh/v1alpha1
      kind: Job
      metadata: {name: j}
      spec:
        schedulerName: muster
        tasks:
          - {name: store, replicas: 1, template: *pod}
          - {name: w, replicas: 4, dependsOn: {name: [store]}, partitionPolicy: {partitionSize: 2, minPartitions: 2}, template: *pod}
  - expect: {pending: j-store-0}
  - nodes: {name: n3}
  - expect: {bound: j-store-0 j-w-0..3}
