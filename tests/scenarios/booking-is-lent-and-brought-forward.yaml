kind: Scenario
description: With preempt, a booking that is brought forward takes back what it has lent.
steps:
  - nodes: {name: n1}
  - apply: {apiVersion: muster.dev/v1, kind: Reservation, metadata: {name: demo}, spec: {owners: {matchLabels: {for: demo}}, shapes: [{count: 1, requests: {nvidia.com/gpu: 8}}], start: now+1h, ttl: 4h, preempt: true}}
  - pods: {name: filler, gpus: 8, spec: {terminationGracePeriodSeconds: 2}}
  - expect: {bound: filler}
  - {patch: {Reservation/demo: {spec: {start: now+5s}}}, wait: 5s}
  - pods: {name: demo, gpus: 8, labels: {for: demo}}
  - expect: {bound: demo, evicted: filler}
