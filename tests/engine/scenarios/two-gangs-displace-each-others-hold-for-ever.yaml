kind: Scenario
description: A partial gang and a gang within its guarantee do not take one hold from each other for ever.
steps:
  # What is guaranteed must exist somewhere, or work that cannot be preempted could not start.
  - nodes: [{name: n1}, {name: out-of-reach, gpus: 4}]
  - cordon: out-of-reach
  - apply:
      - {apiVersion: muster.dev/v1, kind: Queue, metadata: {name: a}, spec: {guarantee: {nvidia.com/gpu: 4}}}
      - {apiVersion: muster.dev/v1, kind: Queue, metadata: {name: b}, spec: {weight: 100}}
  - pods: {name: g-0..1, gpus: 4, gang: g, min: 2, queue: b, priority: 10, annotations: {muster.dev/preemptible: "false"}}
  - pods: {name: used, cpu: 8, queue: a}
  - expect: {bound: g-0..1}
  - {slowToStop: g-1, delete: g-1}
  - pods:
      - {name: g-2, gpus: 4, gang: g, min: 2, queue: b, priority: 10, annotations: {muster.dev/preemptible: "false"}}
      - {name: owed, gpus: 4, queue: a}
      - {name: low, cpu: 1, queue: b, node: n1}
  - wait: 5s
  - stop: g-1
  - expect: {count: {g-2 owed: {bound: 1}}}
