kind: Scenario
description: The Ray autoscaler adds a TPU slice of four hosts, and only three hosts are free. No part of the slice is bound.
steps:
  - apply:
      apiVersion: v1
      kind: Node
      metadata: {name: t1..3}
      status: {allocatable: {cpu: 96, memory: 300Gi, pods: 110, google.com/tpu: 4}, conditions: [{type: Ready, status: "True"}]}
  - apply:
      apiVersion: ray.io/v1
      kind: RayCluster
      metadata: {name: ray}
      spec:
        enableInTreeAutoscaling: true
        headGroupSpec:
          template: {spec: {schedulerName: muster, containers: [{name: c, image: none, resources: {requests: {cpu: 1}}}]}}
        workerGroupSpecs:
          - groupName: slice
            replicas: 1
            minReplicas: 0
            maxReplicas: 4
            numOfHosts: 4
            template: {spec: {schedulerName: muster, containers: [{name: c, image: none, resources: {limits: {google.com/tpu: 4}}}]}}
  - expect: {bound: ray-head, unbound: ray-slice-worker-0..3}
