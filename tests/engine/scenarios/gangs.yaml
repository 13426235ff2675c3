kind: Scenario
description: A gang waits until the cluster is as large as its minResources.
steps:
  - nodes: {name: n1}
  - apply:
      apiVersion: scheduling.volcano.sh/v1beta1
      kind: PodGroup
      metadata: {name: g}
      spec: {minMember: 2, minResources: {nvidia.com/gpu: 16, count/pods: 2, example.com/none: 1}}
  - pods: {name: p-0..1, gpus: 1, annotations: {scheduling.k8s.io/group-name: g}}
  - expect: {pending: {p-0..1: [wants 16 nvidia.com/gpu, whole cluster has 8, minResources]}}
  - nodes: {name: n2}
  - expect: {bound: p-0..1}
---
kind: Scenario
description: A gang waits until its queue has room for its minResources.
steps:
  - nodes: {name: n1..2}
  - apply: {apiVersion: muster.dev/v1, kind: Queue, metadata: {name: a}, spec: {limit: {nvidia.com/gpu: 8}}}
  - pods: {name: first, gpus: 1, queue: a, node: n1}
  - apply:
      apiVersion: scheduling.volcano.sh/v1beta1
      kind: PodGroup
      metadata: {name: g}
      spec: {minMember: 2, queue: a, minResources: {nvidia.com/gpu: 8}}
  - pods: {name: p-0..1, gpus: 1, annotations: {scheduling.k8s.io/group-name: g}}
  - expect: {pending: {p-0..1: [limit of 8, minResources]}}
  - succeed: first
  - expect: {bound: p-0..1}
---
kind: Scenario
description: A minResources that its pods reach does not stop a gang from preempting.
steps:
  - nodes: {name: n1..2}
  - apply: {apiVersion: muster.dev/v1, kind: Queue, metadata: {name: a}, spec: {limit: {nvidia.com/gpu: 8}}}
  - pods: {name: low, gpus: 8, queue: a, node: n1}
  - apply:
      apiVersion: scheduling.volcano.sh/v1beta1
      kind: PodGroup
      metadata: {name: g}
      spec: {minMember: 2, queue: a, minResources: {nvidia.com/gpu: 8}}
  - pods: {name: p-0..1, gpus: 4, priority: 9, annotations: {scheduling.k8s.io/group-name: g}}
  - expect: {bound: p-0..1, evicted: low}
---
kind: Scenario
description: A PodGroup larger than the cluster is not admitted, and leaves its queue to others.
settings: {schedulerNames: [muster, volcano]}
steps:
  - nodes: {name: n1}
  - apply: {apiVersion: muster.dev/v1, kind: Queue, metadata: {name: a}, spec: {limit: {nvidia.com/gpu: 16}}}
  - apply:
      apiVersion: scheduling.volcano.sh/v1beta1
      kind: PodGroup
      metadata: {name: g}
      spec: {minMember: 1, queue: a, minResources: {nvidia.com/gpu: 16}}
  - wait: 2s
  - pods: {name: p, gpus: 4, queue: a}
  - expect: {bound: p, status: {PodGroup/g: {phase: Pending, message: whole cluster has 8}}}
  - {succeed: p, nodes: {name: n2}}
  - expect: {status: {PodGroup/g: {phase: Admitted}}}
---
kind: Scenario
description: A PodGroup with no pods says that its queue is missing.
settings: {schedulerNames: [muster, volcano]}
steps:
  - nodes: {name: n1}
  - apply:
      apiVersion: scheduling.volcano.sh/v1beta1
      kind: PodGroup
      metadata: {name: g}
      spec: {minMember: 1, queue: nope}
  - {wait: 2s, restart: scheduler}
  - expect:
      status: {PodGroup/g: {phase: Pending, message: does not exist}}
      events: {PodGroup/g: {reason: Unschedulable, count: 1}}
---
kind: Scenario
description: A gang that states no minimum waits for its pods to stop coming.
steps:
  - nodes: {name: n1..2}
  - pods: {name: p-0, gpus: 8, labels: {muster.dev/gang: g}}
  - wait: 1500ms
  - pods: {name: p-1, gpus: 8, labels: {muster.dev/gang: g}}
  - wait: 1500ms
  - pods: {name: p-2, gpus: 8, labels: {muster.dev/gang: g}}
  - expect: {pending: {p-0..2: needs 3 x}, neverBound: p-0..2}
  - nodes: {name: n3}
  - expect: {bound: p-0..2}
---
kind: Scenario
description: One member cannot make its gang movable.
settings: {rescheduling: {interval: 1s, coolDown: 0s, defragment: {after: 0s}}}
steps:
  - nodes: {name: n1..2}
  - pods:
      - {name: g-0, gpus: 1, gang: g, min: 2, node: n1, owned: true, annotations: {muster.dev/movable: "true"}}
      - {name: g-1, gpus: 1, gang: g, min: 2, node: n1, owned: true}
      - {name: fixed, gpus: 1, node: n2}
  - pods: {name: big, gpus: 8}
  - expect: {evicted: []}
---
kind: Scenario
description: A gang wakes when spare members could complete it, though the member that it lacked room for never fits.
steps:
  - nodes: {name: n1, gpus: 4}
  - pods: {name: other, gpus: 2, node: n1}
  - pods:
      - {name: g-0, gpus: 1, gang: g, min: 2, spec: {nodeSelector: {rack: none}}}
      - {name: g-1..2, gpus: 2, gang: g, min: 2}
  - expect: {pending: g-0..2}
  - delete: other
  - expect: {bound: g-1..2}
---
kind: Scenario
description: A new leader gives the same reason for members that differ only in their constraints.
steps:
  - nodes: [{name: n1, labels: {rack: r0}}, {name: n2, labels: {rack: r1}}]
  - pods: {name: other-0..1, gpus: 1, node: n1 n2}
  - pods: {name: g-1..2, gpus: 8, gang: g, min: 3}
  - wait: 2s
  - pods: {name: g-0, gpus: 8, gang: g, min: 3, spec: {nodeSelector: {rack: r0}}}
  - expect: {pending: {g-0..2: nvidia.com/gpu}}
  - restart: scheduler
  - expect: {events: {g-0: {reason: FailedScheduling, count: 1}}}
