kind: Scenario
description: Within a queue and a priority, the user who has used less goes first. Priority still outranks that.
settings: {preemption: {mode: off}}
anchors: [&ann {muster.dev/user: ann}, &bob {muster.dev/user: bob}]
steps:
  - nodes: {name: n1}
  - pods: {name: ann-0, gpus: 8, annotations: *ann}
  - expect: {bound: ann-0}
  - pods: {name: ann-1, gpus: 8, annotations: *ann}
  - wait: 2s
  - pods: {name: bob-0, gpus: 8, annotations: *bob}
  - expect: {pending: ann-1 bob-0}
  - succeed: ann-0
  - expect: {bound: bob-0, pending: ann-1}
  - pods: {name: bob-1, gpus: 8, priority: 10, annotations: *bob}
  - pods: {name: cy-0, gpus: 8, annotations: {muster.dev/user: cy}}
  - expect: {pending: bob-1 cy-0}
  - succeed: bob-0
  - expect: {bound: bob-1, pending: ann-1 cy-0}
