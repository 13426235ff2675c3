kind: Scenario
description: An executor gets the room that was held for it, though its driver's minimum is one.
steps:
  - nodes: {name: n1, gpus: 0, cpu: 4}
  - apply: {apiVersion: scheduling.volcano.sh/v1beta1, kind: PodGroup, metadata: {name: a}, spec: {minMember: 1, minResources: {cpu: 4}}}
  - pods: {name: a-driver, cpu: 2, labels: {spark-role: driver}, annotations: {scheduling.k8s.io/group-name: a}}
  - expect: {bound: a-driver}
  - pods: {name: other, cpu: 2}
  - wait: 20s
  - expect: {pending: {other: [held]}}
  - pods: {name: a-e, cpu: 2, labels: {spark-role: executor}, annotations: {scheduling.k8s.io/group-name: a}}
  - wait: 1h
  - expect: {bound: a-driver a-e, pending: other}
---
kind: Scenario
description: So do several.
steps:
  - nodes: {name: n1, gpus: 0, cpu: 8}
  - apply: {apiVersion: scheduling.volcano.sh/v1beta1, kind: PodGroup, metadata: {name: a b}, spec: {minMember: 1, minResources: {cpu: 8}}}
  - pods: {name: a-driver, cpu: 2, labels: {spark-role: driver}, annotations: {scheduling.k8s.io/group-name: a}}
  - expect: {bound: a-driver}
  - pods: {name: other, cpu: 6}
  - wait: 20s
  - expect: {pending: {other: [held]}}
  - pods: {name: a-e-1..3, cpu: 2, labels: {spark-role: executor}, annotations: {scheduling.k8s.io/group-name: a}}
  - wait: 1h
  - expect: {bound: a-driver a-e-1..3, pending: other}
---
kind: Scenario
description: What is left of a replica of two hosts gives way to other work.
settings: {brokenGangTimeout: 5m}
steps:
  - nodes: {name: n1..4}
  - apply: {apiVersion: ray.io/v1, kind: RayCluster, metadata: {name: ray}, spec: {enableInTreeAutoscaling: true, headGroupSpec: {template: {spec: {schedulerName: muster, restartPolicy: Never, containers: [{name: c, image: none, resources: {requests: {cpu: 1}}}]}}}, workerGroupSpecs: [{groupName: g, replicas: 2, minReplicas: 1, maxReplicas: 10, numOfHosts: 2, template: {spec: {schedulerName: muster, restartPolicy: Never, containers: [{name: c, image: none, resources: {limits: {nvidia.com/gpu: 8}}}]}}}]}}
  - expect: {bound: {ray-g-worker-3: n4}}
  - delete: Node/n4
  - delete: ray-g-worker-3
  - pods: {name: other, gpus: 8}
  - wait: 24h
  - expect: {bound: other ray-head}
---
kind: Scenario
description: Each Job in a labelled gang has its own role topology.
steps:
  - nodes: {name: a1..2, labels: {rack: a}}
  - nodes: {name: b1..2, labels: {rack: b}}
  - apply: {apiVersion: batch/v1, kind: Job, metadata: {name: x, labels: {muster.dev/gang: g}, annotations: {muster.dev/min-members: '4'}}, spec: {parallelism: 2, template: {metadata: {annotations: {muster.dev/role-topology-required: rack}}, spec: {schedulerName: muster, restartPolicy: Never, containers: [{name: c, image: none, resources: {limits: {nvidia.com/gpu: 8}}}]}}}}
  - apply: {apiVersion: batch/v1, kind: Job, metadata: {name: second, labels: {muster.dev/gang: g}, annotations: {muster.dev/min-members: '4'}}, spec: {parallelism: 2, template: {metadata: {annotations: {muster.dev/role-topology-required: rack}}, spec: {schedulerName: muster, restartPolicy: Never, containers: [{name: c, image: none, resources: {limits: {nvidia.com/gpu: 8}}}]}}}}
  - wait: 1h
  - expect: {bound: x-0..1 second-0..1}
