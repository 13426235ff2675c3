kind: Scenario
description: A dry run says once what it would evict.
settings: {rescheduling: {interval: 1s, coolDown: 0s, defragment: {after: 0s, dryRun: true}}}
steps:
  - nodes: {name: n1..2}
  - pods:
      - {name: small, gpus: 1, node: n1, owned: true, annotations: {muster.dev/movable: "true"}}
      - {name: fixed, gpus: 1, node: n2}
  - pods: {name: big, gpus: 8}
  - wait: 3s
  - expect: {evicted: [], pending: big, events: {small: {reason: DefragmentedDryRun, message: n2 would be, count: 1}}}
