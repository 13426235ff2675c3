kind: Scenario
description: The reason is specific, current, and written only when it changes.
steps:
  - nodes:
      - {name: n1, spec: {taints: [{key: dedicated, effect: NoSchedule}]}}
      - {name: n2..3}
  - pods: [{name: a, gpus: 6, node: n2}, {name: b, gpus: 5, node: n3}]
  - wait: 1s
  - pods: {name: p, gpus: 4}
  - wait: 1h
  - expect:
      pending: {p: [1 is tainted, 2 lack GPUs]}
      events: {p: {reason: FailedScheduling, count: 1}}
  - cordon: n2
  - expect:
      pending: {p: [1 is tainted, 1 is cordoned, 1 lacks GPUs]}
      events: {p: {reason: FailedScheduling, count: 2}}
