kind: Scenario
description: A held gang goes before younger work once it is released, also under a new leader.
steps:
  - nodes: {name: n1}
  - apply: {apiVersion: muster.dev/v1, kind: Queue, metadata: {name: team}, spec: {limit: {nvidia.com/gpu: 8}}}
  - pods: {name: running, gpus: 8, queue: team, node: n1}
  - pods: {name: big-0..1, gpus: 4, gang: big, queue: team}
  - wait: 2s
  - patch: {big-0: {metadata: {annotations: {muster.dev/hold: user}}}}
  - pods: {name: young, gpus: 8, queue: team}
  - expect: {pending: {big-0..1: is held}}
  - restart: scheduler
  - patch: {big-0: {metadata: {annotations: {muster.dev/hold: null}}}}
  - expect: {pending: {big-0..1: "!is held"}}
  - succeed: running
  - expect: {bound: big-0..1, pending: young, evicted: []}
