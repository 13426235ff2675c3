kind: Scenario
description: Under the name volcano, a PodGroup is admitted when its queue has room, and nothing is preempted.
settings: {schedulerNames: [volcano]}
steps:
  - nodes: {name: n1..2}
  - apply: {apiVersion: muster.dev/v1, kind: Queue, metadata: {name: team}, spec: {limit: {nvidia.com/gpu: 16}}}
  - pods: {name: first, gpus: 8, queue: team, priority: -1, spec: {schedulerName: volcano}}
  - expect: {bound: first}
  - apply:
      - apiVersion: scheduling.volcano.sh/v1beta1
        kind: PodGroup
        metadata: {name: train}
        spec: {minMember: 2, queue: team, minResources: {nvidia.com/gpu: 16}}
      - apiVersion: kubeflow.org/v1
        kind: PyTorchJob
        metadata: {name: train}
        spec:
          pytorchReplicaSpecs:
            Worker:
              replicas: 2
              template:
                metadata: {annotations: {scheduling.k8s.io/group-name: train}}
                spec:
                  schedulerName: volcano
                  containers: [{name: pytorch, image: none, resources: {limits: {nvidia.com/gpu: 8}}}]
  - expect: {absent: train-worker-0..1, status: {PodGroup/train: {phase: Pending}}}
  - succeed: first
  - expect:
      bound: train-worker-0..1
      status: {PodGroup/train: {phase: Running, running: 2}}
      evicted: []
