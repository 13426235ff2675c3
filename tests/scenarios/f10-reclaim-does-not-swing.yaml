kind: Scenario
description: Reclaim does not swing back and forth.
steps:
  - nodes: {name: n1}
  - apply: {apiVersion: muster.dev/v1, kind: Queue, metadata: {name: a b}, spec: {guarantee: {nvidia.com/gpu: 4}}}
  - pods: {name: a-0..1, gpus: 3, gang: a, queue: a, owned: true}
  - expect: {bound: a-0..1}
  - pods: {name: b-0..1, gpus: 3, gang: b, queue: b}
  - wait: 10m
  - expect: {pending: b-0..1, evicted: []}
  - delete: b-0..1
  - pods: {name: c-0..1, gpus: 2, gang: c, queue: b, owned: true}
  - expect: &settled {bound: c-0..1, pending: a-0..1, evicted: a-0..1}
  - wait: 1h
  - expect: *settled
