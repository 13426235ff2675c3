kind: Scenario
description: "A Volcano job that needs two of four partitions runs the three that fit."
steps:
  - nodes: {name: n1, gpus: 0}
  - apply:
      - {apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, metadata: {name: q}, spec: {capability: {cpu: 20}}}
      - apiVersion: batch.volcano.sh/v1alpha1
        kind: Job
        metadata: {name: j}
        spec:
          schedulerName: muster
          queue: q
          tasks: [{name: w, replicas: 12, partitionPolicy: {totalPartitions: 4, partitionSize: 3, minPartitions: 2}, template: {spec: {containers: [{name: c, image: none, resources: {limits: {cpu: 2}}}]}}}]
  - expect: {count: {j-*: {bound: 9}}}
