kind: Scenario
description: A job is not stopped for a preemptor that has gone.
steps:
  - nodes: {name: n1}
  - pods: {name: low, gpus: 8, annotations: {muster.dev/notice: 10m}}
  - expect: {bound: low}
  - pods: {name: urgent, gpus: 8, priority: 100}
  - expect: {events: {low: {reason: StopAnnounced}}}
  - {delete: urgent, wait: 1h}
  - expect: {evicted: [], bound: low}
