kind: Scenario
description: A pod that was evicted for idling does not take its GPU back by priority.
settings: {rescheduling: {idleGpus: {after: 1h, evict: true}}}
steps:
  - nodes: {name: n1, gpus: 1}
  - apply: {apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: high}, value: 100}
  - apply: {apiVersion: apps/v1, kind: StatefulSet, metadata: {name: nb}, spec: {replicas: 1, podManagementPolicy: Parallel, selector: {matchLabels: {app: nb}}, template: {metadata: {annotations: {muster.dev/movable: 'true'}, labels: {app: nb}}, spec: {schedulerName: muster, containers: [{name: c, image: x, resources: {limits: {nvidia.com/gpu: 1}}}], priorityClassName: high}}}}
  - expect: {bound: nb-0}
  - apply: {apiVersion: muster.dev/v1, kind: GpuNode, metadata: {name: n1}, status: {gpus: [{uuid: n1-0, users: [default/nb-0], idleSince: now+0s}]}}
  - apply: {apiVersion: apps/v1, kind: StatefulSet, metadata: {name: w}, spec: {replicas: 1, podManagementPolicy: Parallel, selector: {matchLabels: {app: w}}, template: {metadata: {labels: {app: w}}, spec: {schedulerName: muster, containers: [{name: c, image: x, resources: {limits: {nvidia.com/gpu: 1}}}]}}}}
  - wait: 5h
  - expect: {events: {nb-0: {reason: IdleGpuReclaimed, count: 1}}}
---
kind: Scenario
description: Nor does it by its queue's guarantee.
settings: {rescheduling: {idleGpus: {after: 1h, evict: true}}}
steps:
  - nodes: {name: n1, gpus: 1}
  - apply: {apiVersion: muster.dev/v1, kind: Queue, metadata: {name: a}, spec: {guarantee: {nvidia.com/gpu: 1}}}
  - apply: {apiVersion: apps/v1, kind: StatefulSet, metadata: {name: nb}, spec: {replicas: 1, podManagementPolicy: Parallel, selector: {matchLabels: {app: nb}}, template: {metadata: {annotations: {muster.dev/movable: 'true'}, labels: {app: nb, muster.dev/queue: a}}, spec: {schedulerName: muster, containers: [{name: c, image: x, resources: {limits: {nvidia.com/gpu: 1}}}]}}}}
  - expect: {bound: nb-0}
  - apply: {apiVersion: muster.dev/v1, kind: GpuNode, metadata: {name: n1}, status: {gpus: [{uuid: n1-0, users: [default/nb-0], idleSince: now+0s}]}}
  - apply: {apiVersion: batch/v1, kind: Job, metadata: {name: w, labels: {muster.dev/gang: w}}, spec: {parallelism: 1, completions: 1, backoffLimit: 0, template: {metadata: {}, spec: {schedulerName: muster, restartPolicy: Never, containers: [{name: c, image: x, resources: {limits: {nvidia.com/gpu: 1}}}]}}}}
  - wait: 5h
  - expect: {events: {nb-0: {reason: IdleGpuReclaimed, count: 1}}}
---
kind: Scenario
description: Nor does it evict the next idle pod, also after a restart.
settings: {rescheduling: {idleGpus: {after: 1h, evict: true}}}
steps:
  - nodes: {name: n1, gpus: 1}
  - apply: {apiVersion: apps/v1, kind: StatefulSet, metadata: {name: a}, spec: {replicas: 1, podManagementPolicy: Parallel, selector: {matchLabels: {app: a}}, template: {metadata: {annotations: {muster.dev/movable: 'true'}, labels: {app: a}}, spec: {schedulerName: muster, containers: [{name: c, image: x, resources: {limits: {nvidia.com/gpu: 1}}}]}}}}
  - expect: {bound: a-0}
  - apply: {apiVersion: muster.dev/v1, kind: GpuNode, metadata: {name: n1}, status: {gpus: [{uuid: n1-0, users: [default/a-0], idleSince: now+0s}]}}
  - apply: {apiVersion: apps/v1, kind: StatefulSet, metadata: {name: b}, spec: {replicas: 1, podManagementPolicy: Parallel, selector: {matchLabels: {app: b}}, template: {metadata: {annotations: {muster.dev/movable: 'true'}, labels: {app: b}}, spec: {schedulerName: muster, containers: [{name: c, image: x, resources: {limits: {nvidia.com/gpu: 1}}}]}}}}
  - wait: 62m
  - expect: {bound: b-0}
  - apply: {apiVersion: muster.dev/v1, kind: GpuNode, metadata: {name: n1}, status: {gpus: [{uuid: n1-0, users: [default/b-0], idleSince: now+0s}]}}
  - wait: 3h
  - expect: {bound: b-0, evicted: a-0}
  - restart: scheduler
  - wait: 2h
  - expect: {bound: b-0, evicted: a-0}
---
kind: Scenario
description: Only as many idle spare members go as the waiting pod needs.
settings: {rescheduling: {idleGpus: {after: 1h, evict: true}}}
steps:
  - nodes: {name: n1, gpus: 8}
  - pods: {name: e-0..7, gpus: 1, gang: e, min: 1, node: n1, annotations: {muster.dev/movable: 'true'}}
  - apply: {apiVersion: muster.dev/v1, kind: GpuNode, metadata: {name: n1}, status: {gpus: [{uuid: n1-0, users: [default/e-0]}, {uuid: n1-1, users: [default/e-1], idleSince: now+0s}, {uuid: n1-2, users: [default/e-2], idleSince: now+0s}, {uuid: n1-3, users: [default/e-3], idleSince: now+0s}, {uuid: n1-4, users: [default/e-4], idleSince: now+0s}, {uuid: n1-5, users: [default/e-5], idleSince: now+0s}, {uuid: n1-6, users: [default/e-6], idleSince: now+0s}, {uuid: n1-7, users: [default/e-7], idleSince: now+0s}]}}
  - pods: {name: w, gpus: 1, priority: -1}
  - wait: 2h
  - expect: {count: {e-*: {evicted: 1}}, bound: w}
---
kind: Scenario
description: Idle spare members go though more are idle than the gang could spare.
settings: {rescheduling: {idleGpus: {after: 1h, evict: true}}}
steps:
  - nodes: {name: n1, gpus: 4}
  - pods: {name: e-0..3, gpus: 1, gang: e, min: 2, node: n1, owned: true, annotations: {muster.dev/movable: 'true'}}
  - apply: {apiVersion: muster.dev/v1, kind: GpuNode, metadata: {name: n1}, status: {gpus: [{uuid: n1-0, users: [default/e-0]}, {uuid: n1-1, users: [default/e-1], idleSince: now+0s}, {uuid: n1-2, users: [default/e-2], idleSince: now+0s}, {uuid: n1-3, users: [default/e-3], idleSince: now+0s}]}}
  - pods: {name: w, gpus: 1, priority: -1}
  - wait: 2h
  - expect: {bound: w}
