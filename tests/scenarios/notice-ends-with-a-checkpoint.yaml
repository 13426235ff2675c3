kind: Scenario
description: A job that asks for notice is stopped once it has saved, also across a restart.
steps:
  - nodes: {name: n1}
  - pods: {name: low, gpus: 8, annotations: {muster.dev/notice: 10m, muster.dev/last-checkpoint: now-1h}}
  - expect: {bound: low}
  - pods: {name: urgent, gpus: 8, priority: 100}
  - expect: {events: {low: {reason: StopAnnounced}}, nominated: {urgent: n1}, evicted: []}
  - {restart: scheduler, wait: 2s}
  - expect: {evicted: []}
  - patch: {low: {metadata: {annotations: {muster.dev/last-checkpoint: now+0s}}}}
  - expect: {evicted: low, bound: urgent}
