kind: Scenario
description: After a restart, a pending reservation does not take a preemptor's place.
steps:
  - nodes: {name: n1}
  - pods: {name: v, gpus: 8, node: n1}
  - slowToStop: v
  - pods: {name: p, gpus: 8, priority: 100}
  - expect: {nominated: {p: n1}}
  - apply:
      apiVersion: muster.dev/v1
      kind: Reservation
      metadata: {name: r}
      spec: {owners: {matchLabels: {team: x}}, shapes: [{count: 1, requests: {nvidia.com/gpu: 8}}], ttl: 4h}
  - {wait: 5s, restart: scheduler}
  - {wait: 5s, stop: v}
  - expect: {bound: p}
---
kind: Scenario
description: What is booked stays so through a closed queue, a cordon and a restart.
steps:
  - nodes: {name: n1}
  - apply: {apiVersion: muster.dev/v1, kind: Queue, metadata: {name: a}, spec: {limit: {nvidia.com/gpu: 8}}}
  - apply:
      apiVersion: muster.dev/v1
      kind: Reservation
      metadata: {name: r}
      spec: {owners: {matchLabels: {team: x}}, shapes: [{count: 1, requests: {nvidia.com/gpu: 8}}], queue: a, ttl: 4h}
  - wait: 2s
  - pods: {name: other, gpus: 8, priority: 9}
  - patch: {Queue/a: {spec: {closed: true}}}
  - {restart: scheduler, wait: 2s}
  - {cordon: n1, wait: 300ms, uncordon: n1}
  - expect: {pending: other, status: {Reservation/r: {phase: Active}}}
  - {cordon: n1, wait: 2s, restart: scheduler}
  - expect: {status: {Reservation/r: {phase: Pending, message: cordoned}}}
  - uncordon: n1
  - expect: {neverBound: other, status: {Reservation/r: {phase: Active}}}
---
kind: Scenario
description: A place moves off a cordoned node with its quota.
steps:
  - nodes: {name: n1}
  - apply: {apiVersion: muster.dev/v1, kind: Queue, metadata: {name: a}, spec: {limit: {nvidia.com/gpu: 8}}}
  - apply:
      apiVersion: muster.dev/v1
      kind: Reservation
      metadata: {name: r}
      spec: {owners: {matchLabels: {team: x}}, shapes: [{count: 1, requests: {nvidia.com/gpu: 8}}], queue: a, ttl: 4h}
  - wait: 2s
  - nodes: {name: n2}
  - cordon: n1
  - expect: {status: {Reservation/r: {phase: Active, nodes: n2}}}
---
kind: Scenario
description: A count that is raised too far keeps the places that it had.
steps:
  - nodes: {name: n1..2}
  - apply:
      apiVersion: muster.dev/v1
      kind: Reservation
      metadata: {name: r}
      spec: {owners: {matchLabels: {team: x}}, shapes: [{count: 1, requests: {nvidia.com/gpu: 8}}], ttl: 4h}
  - wait: 2s
  - pods: {name: x-0..1, gpus: 8}
  - patch: {Reservation/r: {spec: {shapes: [{count: 10000, requests: {nvidia.com/gpu: 8}}]}}}
  - {wait: 2s, restart: scheduler}
  - expect: {count: {x-*: {bound: 1}}, status: {Reservation/r: {phase: Pending, left: {nvidia.com/gpu: 8}}}}
---
kind: Scenario
description: A reservation that changes its queue must fit in the new one.
steps:
  - nodes: {name: n1}
  - apply: {apiVersion: muster.dev/v1, kind: Queue, metadata: {name: a}, spec: {limit: {nvidia.com/gpu: 1}}}
  - apply: {apiVersion: muster.dev/v1, kind: Queue, metadata: {name: b}, spec: {limit: {nvidia.com/gpu: 8}}}
  - apply:
      apiVersion: muster.dev/v1
      kind: Reservation
      metadata: {name: r}
      spec: {owners: {matchLabels: {team: x}}, shapes: [{count: 1, requests: {nvidia.com/gpu: 8}}], ttl: 4h}
  - wait: 2s
  - patch: {Reservation/r: {spec: {queue: b}}}
  - expect: {status: {Reservation/r: {phase: Active}}}
  - patch: {Reservation/r: {spec: {queue: a}}}
  - expect: {status: {Reservation/r: {phase: Pending, message: limit of 1}}}
---
kind: Scenario
description: What is drawn still counts against the guarantee.
steps:
  - nodes: {name: n1..2}
  - apply: {apiVersion: muster.dev/v1, kind: Queue, metadata: {name: a}, spec: {guarantee: {nvidia.com/gpu: 8}}}
  - apply:
      apiVersion: muster.dev/v1
      kind: Reservation
      metadata: {name: r}
      spec: {owners: {matchLabels: {team: x}}, shapes: [{count: 1, requests: {nvidia.com/gpu: 8}}], queue: a, ttl: 4h}
  - wait: 2s
  - pods: {name: owner, gpus: 8, labels: {team: x}}
  - expect: {bound: owner}
  - apply:
      apiVersion: muster.dev/v1
      kind: Reservation
      metadata: {name: more}
      spec: {owners: {matchLabels: {team: z}}, shapes: [{count: 1, requests: {nvidia.com/gpu: 8}}], queue: a, ttl: 4h}
  - expect: {status: {Reservation/more: {phase: Pending}}}
---
kind: Scenario
description: A small reservation does not shield a large gang, and takes back its own part.
steps:
  - nodes: {name: n1..2}
  - apply: {apiVersion: muster.dev/v1, kind: Queue, metadata: {name: a}, spec: {guarantee: {nvidia.com/gpu: 1}}}
  - apply: {apiVersion: muster.dev/v1, kind: Queue, metadata: {name: b}, spec: {guarantee: {nvidia.com/gpu: 16}}}
  - apply:
      apiVersion: muster.dev/v1
      kind: Reservation
      metadata: {name: r}
      spec: {owners: {matchLabels: {team: x}}, shapes: [{count: 1, requests: {nvidia.com/gpu: 1}}], queue: a, ttl: 4h}
  - wait: 2s
  - pods: {name: big-0..1, gpus: 8, gang: big, labels: {team: x}}
  - expect: {bound: big-0..1}
  - pods: {name: all-0..1, gpus: 8, gang: all, queue: b}
  - expect: {evicted: []}
  - delete: all-0..1
  - pods: {name: half, gpus: 8, queue: b}
  - expect: {bound: half, evicted: big-0..1, status: {Reservation/r: {phase: Active, left: {nvidia.com/gpu: 1}}}}
---
kind: Scenario
description: A class is booked only on nodes that serve its route.
steps:
  - nodes: {name: n1, labels: {nvidia.com/gpu.product: Tesla-T4, nvidia.com/gpu.count: "8"}}
  - apply:
      apiVersion: muster.dev/v1
      kind: ResourceClass
      metadata: {name: t4}
      spec: {resourceName: example.com/t4, selector: {models: [T4]}}
  - apply:
      apiVersion: muster.dev/v1
      kind: ResourceClass
      metadata: {name: own}
      spec: {resourceName: example.com/own, route: direct, selector: {models: [T4]}}
  - apply:
      apiVersion: muster.dev/v1
      kind: Reservation
      metadata: {name: r}
      spec: {owners: {matchLabels: {team: x}}, shapes: [{count: 1, requests: {example.com/t4: 8}}], ttl: 4h}
  - apply:
      apiVersion: muster.dev/v1
      kind: Reservation
      metadata: {name: s}
      spec: {owners: {matchLabels: {team: x}}, shapes: [{count: 1, requests: {example.com/own: 1}}], ttl: 4h}
  - pods: {name: other, gpus: 1}
  - expect: {pending: other, status: {Reservation/r: {phase: Active}, Reservation/s: {message: does not serve the direct route}}}
---
kind: Scenario
description: An owner that asks for more CPU than is booked does not take the rest from a starving gang's hold.
settings: {holds: {starvationDelay: 1s}}
steps:
  - nodes: {name: n1, cpu: 16}
  - apply:
      apiVersion: muster.dev/v1
      kind: Reservation
      metadata: {name: r}
      spec: {owners: {matchLabels: {team: x}}, shapes: [{count: 1, requests: {nvidia.com/gpu: 4, cpu: 4}}], ttl: 1h}
  - pods: {name: running, cpu: 4, node: n1}
  - pods: {name: starving, cpu: 12}
  - wait: 5s
  - pods: {name: owner, gpus: 4, cpu: 12, labels: {team: x}}
  - expect: {neverBound: owner}
  - delete: running
  - expect: {bound: starving}
