kind: Scenario
description: The pod that succeeded in a failed Job does not count for the Job that replaces it.
steps:
  - nodes: {name: n1..2}
  - apply: {apiVersion: batch/v1, kind: Job, metadata: {name: a, labels: {muster.dev/gang: g}}, spec: {parallelism: 2, template: {spec: {schedulerName: muster, restartPolicy: Never, containers: [{name: c, image: none, resources: {limits: {nvidia.com/gpu: 8}}}]}}}}
  - expect: {bound: a-0..1}
  - succeed: a-0
  - fail: a-1
  - patch: {Job/a: {status: {conditions: [{type: Failed, status: 'True'}]}}}
  - pods: {name: o, gpus: 8}
  - wait: 1h
  - apply: {apiVersion: batch/v1, kind: Job, metadata: {name: b, labels: {muster.dev/gang: g}}, spec: {parallelism: 2, template: {spec: {schedulerName: muster, restartPolicy: Never, containers: [{name: c, image: none, resources: {limits: {nvidia.com/gpu: 8}}}]}}}}
  - wait: 1m
  - expect: {pending: b-0..1}
---
kind: Scenario
description: A larger run under the same name starts whole.
steps:
  - nodes: {name: n1..3}
  - pods: {name: a-0..1, gpus: 8, gang: t}
  - expect: {bound: a-0..1}
  - succeed: a-0..1
  - wait: 1h
  - pods: {name: b-0..3, gpus: 8, gang: t}
  - wait: 1m
  - expect: {pending: b-0..3}
---
kind: Scenario
description: So does a run under a PodGroup that was made again.
steps:
  - nodes: {name: n1..2}
  - apply: {apiVersion: scheduling.volcano.sh/v1beta1, kind: PodGroup, metadata: {name: t}, spec: {minMember: 2}}
  - pods: {name: a-0..1, gpus: 8, annotations: {scheduling.k8s.io/group-name: t}}
  - expect: {bound: a-0..1}
  - succeed: a-0..1
  - delete: PodGroup/t
  - pods: {name: o, gpus: 8}
  - wait: 1h
  - apply: {apiVersion: scheduling.volcano.sh/v1beta1, kind: PodGroup, metadata: {name: t}, spec: {minMember: 2}}
  - pods: {name: b-0..1, gpus: 8, annotations: {scheduling.k8s.io/group-name: t}}
  - wait: 1m
  - expect: {pending: b-0..1}
---
kind: Scenario
description: So does a second Job under one PodGroup.
steps:
  - nodes: {name: n1..2}
  - apply: {apiVersion: scheduling.volcano.sh/v1beta1, kind: PodGroup, metadata: {name: t}, spec: {minMember: 2}}
  - apply: {apiVersion: batch/v1, kind: Job, metadata: {name: a}, spec: {parallelism: 2, template: {metadata: {annotations: {scheduling.k8s.io/group-name: t}}, spec: {schedulerName: muster, restartPolicy: Never, containers: [{name: c, image: none, resources: {limits: {nvidia.com/gpu: 8}}}]}}}}
  - expect: {bound: a-0..1}
  - succeed: a-0..1
  - pods: {name: o, gpus: 8}
  - wait: 1h
  - apply: {apiVersion: batch/v1, kind: Job, metadata: {name: b}, spec: {parallelism: 2, template: {metadata: {annotations: {scheduling.k8s.io/group-name: t}}, spec: {schedulerName: muster, restartPolicy: Never, containers: [{name: c, image: none, resources: {limits: {nvidia.com/gpu: 8}}}]}}}}
  - wait: 1m
  - expect: {pending: b-0..1}
