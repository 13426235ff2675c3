kind: Scenario
description: A maintenance window takes whole nodes, CPU work included. Work that ends before it may run, and the message names it.
steps:
  - nodes: {name: n1, labels: {rack: a}}
  - apply: {apiVersion: muster.dev/v1, kind: Reservation, metadata: {name: firmware}, spec: {nodes: {matchLabels: {rack: a}}, start: now+2h, ttl: 1h}}
  - pods:
      - {name: endless, cpu: 1}
      - {name: brief, gpus: 8, annotations: {muster.dev/max-runtime: 1h}}
  - expect: {bound: brief, pending: {endless: reservation default/firmware}, status: {Reservation/firmware: {phase: Booked}}}
  - {succeed: brief, wait: 150m, restart: scheduler}
  - expect: {pending: endless, status: {Reservation/firmware: {phase: Active}}}
  - wait: 31m
  - expect: {bound: endless}
---
kind: Scenario
description: A daily reservation is there each day, also after a restart, and is lent out in between.
steps:
  - nodes: {name: n1}
  - apply:
      apiVersion: muster.dev/v1
      kind: Reservation
      metadata: {name: class}
      spec: {owners: {matchLabels: {for: class}}, shapes: [{requests: {nvidia.com/gpu: 8}}], start: now+1h, ttl: 2h, preempt: true, repeat: {every: day, timeZone: Europe/Berlin}}
  - wait: 4h
  - pods: {name: filler, gpus: 8}
  - expect: {bound: filler, status: {Reservation/class: {phase: Booked}}}
  - {restart: scheduler, wait: 21h}
  - pods: {name: student, gpus: 8, labels: {for: class}}
  - expect: {bound: student, evicted: filler, status: {Reservation/class: {phase: Active}}}
---
kind: Scenario
description: A reservation is not booked on work with no end, and says what is in its way.
steps:
  - nodes: {name: n1}
  - pods: {name: endless, gpus: 8, node: n1}
  - apply: {apiVersion: muster.dev/v1, kind: Reservation, metadata: {name: r}, spec: {owners: {matchLabels: {for: r}}, shapes: [{requests: {nvidia.com/gpu: 8}}], start: now+1d, ttl: 2h}}
  - expect: {status: {Reservation/r: {phase: Pending, message: default/endless}}}
  - succeed: endless
  - expect: {status: {Reservation/r: {phase: Booked}}}
---
kind: Scenario
description: Reservations at disjoint times share one queue's limit, and those that overlap do not.
steps:
  - nodes: {name: n1..3}
  - apply:
      - {apiVersion: muster.dev/v1, kind: Queue, metadata: {name: q}, spec: {limit: {nvidia.com/gpu: 8}}}
      - {apiVersion: muster.dev/v1, kind: Reservation, metadata: {name: a}, spec: {queue: q, owners: {matchLabels: {for: a}}, shapes: [{requests: {nvidia.com/gpu: 8}}], start: now+1d, ttl: 2h}}
      - {apiVersion: muster.dev/v1, kind: Reservation, metadata: {name: b}, spec: {queue: q, owners: {matchLabels: {for: b}}, shapes: [{requests: {nvidia.com/gpu: 8}}], start: now+2d, ttl: 2h}}
      - {apiVersion: muster.dev/v1, kind: Reservation, metadata: {name: c}, spec: {queue: q, owners: {matchLabels: {for: c}}, shapes: [{requests: {nvidia.com/gpu: 8}}], start: now+49h, ttl: 2h}}
  - expect: {status: {Reservation/a: {phase: Booked}, Reservation/b: {phase: Booked}, Reservation/c: {phase: Pending, message: queue q}}}
