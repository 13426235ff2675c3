kind: Scenario
description: A job does not escape its time limit by leaving its queue.
steps:
  - nodes: {name: n1, labels: {rack: a}}
  - apply: {apiVersion: muster.dev/v1, kind: Queue, metadata: {name: q}, spec: {maxRuntime: 1h}}
  - pods: {name: x, gpus: 1, queue: q}
  - wait: 30m
  - patch: {x: {metadata: {labels: {muster.dev/queue: null}}}}
  - wait: 10h
  - expect: {evicted: x}
---
kind: Scenario
description: After a restart, a run is counted from its first member, though that has succeeded.
steps:
  - nodes: {name: n1, labels: {rack: a}}
  - apply: {apiVersion: muster.dev/v1, kind: Queue, metadata: {name: default}, spec: {maxRuntime: 1h}}
  - pods: {name: g-0, gang: g, min: 1, gpus: 1}
  - wait: 50m
  - pods: {name: g-1, gang: g, min: 1, gpus: 1}
  - expect: {bound: g-1}
  - patch: {g-0: {status: {phase: Succeeded, containerStatuses: [{name: main, state: {terminated: {finishedAt: now+0s}}}]}}}
  - wait: 1m
  - restart: scheduler
  - wait: 15m
  - expect: {evicted: g-1}
---
kind: Scenario
description: A job that is past a new limit is warned first.
steps:
  - nodes: {name: n1, labels: {rack: a}}
  - apply: {apiVersion: muster.dev/v1, kind: Queue, metadata: {name: q}, spec: {}}
  - pods: {name: x, gpus: 1, queue: q}
  - wait: 3h
  - patch: {Queue/q: {spec: {maxRuntime: 1h}}}
  - expect: {bound: x, events: {x: {reason: TimeLimitNear}}}
