kind: Scenario
description: Workers start without the launcher that waits for them, and its place is held.
anchors:
  - &pod
    spec:
      schedulerName: muster
      containers: [{name: main, image: none, resources: {limits: {nvidia.com/gpu: 8}}}]
steps:
  - nodes: {name: n1..3}
  - slowToStart: pi-worker-0..1
  - apply:
      apiVersion: kubeflow.org/v2beta1
      kind: MPIJob
      metadata: {name: pi}
      spec:
        launcherCreationPolicy: WaitForWorkersReady
        mpiReplicaSpecs:
          Launcher: {replicas: 1, template: *pod}
          Worker: {replicas: 2, template: *pod}
  - expect: {bound: pi-worker-0..1, absent: pi-launcher}
  - pods: {name: other, gpus: 1}
  - expect: {pending: other}
  - restart: scheduler
  - expect: {pending: other}
  - ready: pi-worker-0..1
  - expect: {bound: pi-worker-0..1 pi-launcher, neverBound: other, evicted: []}
