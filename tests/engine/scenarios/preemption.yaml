kind: Scenario
description: A preemptor says why it waits, and wakes when its victim becomes preemptible.
steps:
  - nodes: {name: n1}
  - pods: {name: v, gpus: 8, node: n1, annotations: {muster.dev/preemptible: "false"}}
  - pods: {name: p, gpus: 8, priority: 9}
  - expect: {evicted: [], pending: {p: lower priority is protected}}
  - patch: {v: {metadata: {annotations: {muster.dev/preemptible: "true"}}}}
  - expect: {evicted: v}
---
kind: Scenario
description: A preemptor wakes when its victim's reservation expires.
steps:
  - nodes: {name: n1}
  - apply:
      apiVersion: muster.dev/v1
      kind: Reservation
      metadata: {name: r}
      spec: {owners: {matchLabels: {team: x}}, shapes: [{count: 1, requests: {nvidia.com/gpu: 8}}], ttl: 1m}
  - wait: 2s
  - pods: {name: v, gpus: 8, labels: {team: x}}
  - wait: 2s
  - pods: {name: p, gpus: 8, priority: 9}
  - expect: {evicted: []}
  - wait: 1m
  - expect: {evicted: v}
---
kind: Scenario
description: The preemptionPolicy of a PodGroup's class counts.
steps:
  - nodes: {name: n1}
  - apply:
      apiVersion: scheduling.k8s.io/v1
      kind: PriorityClass
      metadata: {name: polite}
      value: 1000
      preemptionPolicy: Never
  - pods: {name: low, gpus: 8, node: n1}
  - apply:
      apiVersion: scheduling.volcano.sh/v1beta1
      kind: PodGroup
      metadata: {name: g}
      spec: {minMember: 1, priorityClassName: polite}
  - pods: {name: p, gpus: 8, annotations: {scheduling.k8s.io/group-name: g}}
  - expect: {evicted: [], pending: {p: may not preempt}}
---
kind: Scenario
description: A starving gang's turn at the quota does not expose its queue's guaranteed work.
settings: {holds: {starvationDelay: 1s}}
steps:
  - nodes: {name: n1}
  - apply:
      apiVersion: muster.dev/v1
      kind: Queue
      metadata: {name: b}
      spec: {guarantee: {nvidia.com/gpu: 4}, limit: {nvidia.com/gpu: 9}}
  - pods: [{name: running, gpus: 4, queue: b, node: n1}, {name: starving, gpus: 8, queue: b}]
  - wait: 5s
  - pods: {name: urgent, gpus: 8, priority: 10}
  - expect: {evicted: []}
---
kind: Scenario
description: A gang that reclaimed quota starts before more backfill can take it, though that queue goes first.
steps:
  - nodes: {name: n1..2}
  - apply:
      - {apiVersion: muster.dev/v1, kind: Queue, metadata: {name: all}, spec: {limit: {nvidia.com/gpu: 12}}}
      - {apiVersion: muster.dev/v1, kind: Queue, metadata: {name: a}, spec: {parent: all, guarantee: {nvidia.com/gpu: 4}}}
      - {apiVersion: muster.dev/v1, kind: Queue, metadata: {name: b}, spec: {parent: all, guarantee: {nvidia.com/gpu: 8}}}
      - {apiVersion: muster.dev/v1, kind: Queue, metadata: {name: c}, spec: {parent: all, priority: 1}}
      - apiVersion: muster.dev/v1
        kind: Reservation
        metadata: {name: r}
        spec: {owners: {matchLabels: {team: x}}, shapes: [{count: 1, requests: {nvidia.com/gpu: 8}}], queue: b, start: now+1h, ttl: 1h}
  - expect: {status: {Reservation/r: {phase: Booked}}}
  - pods: {name: backfill-0..1, gpus: 8, queue: c, annotations: {muster.dev/max-runtime: 10m}}
  - expect: {bound: backfill-0, pending: backfill-1}
  - pods: {name: owed, gpus: 4, queue: a}
  - wait: 10s
  - expect: {bound: owed, evicted: backfill-0}
---
kind: Scenario
description: Work that backfills a reservation has not taken the place of a preemptor on the same node.
steps:
  - nodes: {name: n1}
  - apply:
      apiVersion: muster.dev/v1
      kind: Reservation
      metadata: {name: r}
      spec: {owners: {matchLabels: {team: x}}, shapes: [{count: 1, requests: {nvidia.com/gpu: 4}}], start: now+1h, ttl: 1h}
  - pods: [{name: stays, gpus: 3, priority: 20}, {name: victim, gpus: 1}]
  - expect: {bound: stays victim}
  - slowToStop: victim
  - pods: {name: urgent, gpus: 1, priority: 10}
  - expect: {evicted: victim}
  - pods: {name: backfill, gpus: 2, annotations: {muster.dev/max-runtime: 10m}}
  - expect: {bound: backfill}
  - stop: victim
  - expect: {bound: urgent backfill, evicted: victim}
