kind: Scenario
description: A job that never saves gets no more notice than its queue's maxGracePeriod.
steps:
  - nodes: {name: n1}
  - apply: {apiVersion: muster.dev/v1, kind: Queue, metadata: {name: q}, spec: {maxGracePeriod: 5s}}
  - pods: {name: low, gpus: 8, queue: q, annotations: {muster.dev/notice: 10m}}
  - expect: {bound: low}
  - pods: {name: urgent, gpus: 8, queue: q, priority: 100}
  - wait: 5s
  - expect: {events: {low: {reason: StopAnnounced}}, evicted: low, bound: urgent}
