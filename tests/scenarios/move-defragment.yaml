kind: Scenario
description: The fewest movable pods move so that a whole node comes free, and both they and the gang get their places.
settings: {rescheduling: {interval: 1s, coolDown: 0s, defragment: {after: 0s}}}
anchors:
  - &movable {muster.dev/movable: "true"}
steps:
  - nodes: {name: n1..3}
  - pods:
      - {name: pair-0..1, gpus: 1, node: n1, owned: true, annotations: *movable}
      - {name: one, gpus: 3, node: n2, owned: true, annotations: *movable}
      - {name: fixed, gpus: 1, node: n3, owned: true}
  - slowToStop: one
  - pods: {name: big, gpus: 8}
  - expect: {evicted: one, nominated: {big: n2}, events: {one: {reason: Defragmented, message: pod default/big}}}
  - stop: one
  - expect: {bound: {big: n2, one: n1 n3}, evicted: one}
  # Too few GPUs are free for this one, however they lie.
  - pods: {name: too-big-0..1, gpus: 6, gang: too-big}
  - wait: 3s
  - expect: {pending: too-big-0..1, evicted: one}
