kind: Scenario
description: A RayJob's cluster starts whole, and goes with it.
anchors:
  - &pod {spec: {schedulerName: muster, restartPolicy: Never, containers: [{name: c, image: none, resources: {limits: {nvidia.com/gpu: 8}}}]}}
steps:
  - nodes: {name: n1..2}
  - apply:
      apiVersion: ray.io/v1
      kind: RayJob
      metadata: {name: ray}
      spec:
        rayClusterSpec: {headGroupSpec: {template: *pod}, workerGroupSpecs: [{groupName: gpu, replicas: 2, template: *pod}]}
  - expect: {pending: ray-head ray-gpu-worker-0..1}
  - nodes: {name: n3}
  - expect: {bound: ray-head ray-gpu-worker-0..1}
  - delete: RayJob/ray
  - expect: {absent: ray-head ray-gpu-worker-0..1}
