kind: Scenario
description: Backfill cannot put off its end by editing its annotation, also across a restart.
settings: {holds: {starvationDelay: 0s}}
steps:
  - nodes: {name: n1}
  - pods: {name: old, gpus: 4, node: n1, annotations: {muster.dev/max-runtime: 1h}}
  - pods: {name: big, gpus: 8}
  - expect: {pending: big}
  - pods: {name: short, gpus: 1, annotations: {muster.dev/max-runtime: 8s}}
  - expect: {bound: short}
  - patch: {short: {metadata: {annotations: {muster.dev/max-runtime: 50m}}}}
  # The new scheduler has only the pod's condition muster.dev/Backfill to go by.
  - {wait: 1s, restart: scheduler, succeed: old}
  - wait: 8s
  - expect: {bound: big, evicted: short, events: {short: {reason: BackfillOverrun}}}
