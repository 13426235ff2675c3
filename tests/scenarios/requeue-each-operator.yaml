kind: Scenario
description: >-
  Each operator's job is requeued and comes back. As under the real ones, a pod that is told to stop first fails, or
  succeeds if it exits with 0, and that ends no job.
anchors:
  - &pod
    spec:
      schedulerName: muster
      restartPolicy: Never
      containers: [{name: main, image: none, resources: {limits: {nvidia.com/gpu: 4}}}]
  - &two {replicas: 2, restartPolicy: Never, template: *pod}
  - &launcher {template: {spec: {schedulerName: muster, containers: [{name: main, image: none}]}}}
steps:
  - nodes: {name: n1..4}
  - apply:
      - {apiVersion: kubeflow.org/v1, kind: PyTorchJob, metadata: {name: pt}, spec: {pytorchReplicaSpecs: {Worker: *two}}}
      - {apiVersion: kubeflow.org/v1, kind: TFJob, metadata: {name: tf}, spec: {tfReplicaSpecs: {Worker: *two}}}
      - apiVersion: kubeflow.org/v2beta1
        kind: MPIJob
        metadata: {name: mpi}
        spec: {mpiReplicaSpecs: {Launcher: *launcher, Worker: *two}}
      - apiVersion: jobset.x-k8s.io/v1alpha2
        kind: JobSet
        metadata: {name: js}
        spec: {replicatedJobs: [{name: s, template: {spec: {parallelism: 2, completions: 2, backoffLimit: 0, template: *pod}}}]}
  - expect: {bound: pt-worker-0..1 tf-worker-0..1 mpi-launcher mpi-worker-0..1 js-s-0-0..1}
  - slowToStop: pt-worker-0..1 tf-worker-0..1
  - pods: {name: urgent-0..3, gpus: 8, gang: urgent, priority: 100}
  - expect: {events: {pt-worker-0: {reason: Preempted}, tf-worker-0: {reason: Preempted}}}
  - {wait: 1s, succeed: pt-worker-0..1, fail: tf-worker-0..1, stop: pt-worker-0..1 tf-worker-0..1}
  - expect:
      bound: urgent-0..3
      pending: pt-worker-0..1 tf-worker-0..1 mpi-launcher mpi-worker-0..1 js-s-0-0..1
      events: {pt-worker-0 tf-worker-0 js-s-0-0: {message: Eviction fails, count: 0}}
  - succeed: urgent-0..3
  - expect: {bound: pt-worker-0..1 tf-worker-0..1 mpi-launcher mpi-worker-0..1 js-s-0-0..1}
