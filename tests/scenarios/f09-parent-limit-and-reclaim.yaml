kind: Scenario
description: A parent's limit holds, and a child gets back what it lent.
steps:
  - nodes: {name: n1..2}
  - apply:
      - {apiVersion: muster.dev/v1, kind: Queue, metadata: {name: parent}, spec: {limit: {nvidia.com/gpu: 8}}}
      - apiVersion: muster.dev/v1
        kind: Queue
        metadata: {name: a b}
        spec: {parent: parent, guarantee: {nvidia.com/gpu: 4}, limit: {nvidia.com/gpu: 8}}
  - always: {count: {a-* b-*: {gpus: {atMost: 8}}}}
  - pods: {name: a-0..7, gpus: 1, queue: a}
  - expect: {bound: a-0..7}
  - pods: {name: b-0..5, gpus: 1, queue: b}
  - wait: 1m
  - expect: &reclaimed
      count: {a-*: {evicted: 4, bound: 4}, b-*: {bound: 4, pending: 2, evicted: 0}}
  - wait: 1h
  - expect: *reclaimed
