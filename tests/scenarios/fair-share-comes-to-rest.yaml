kind: Scenario
description: Weighted shares take GPUs back as far as the weights say and no further, whatever the pods' priorities.
settings: {preemption: {fairShare: true}}
steps:
  - nodes: {name: n1..2}
  - apply:
      - {apiVersion: muster.dev/v1, kind: Queue, metadata: {name: small}}
      - {apiVersion: muster.dev/v1, kind: Queue, metadata: {name: large}, spec: {weight: 3}}
      - {apiVersion: muster.dev/v1, kind: Queue, metadata: {name: first}, spec: {priority: 1}}
  - pods: {name: s-0..3, gpus: 4, queue: small, priority: 100, owned: true}
  - expect: {bound: s-0..3}
  - pods: {name: l-0..3, gpus: 4, queue: large, owned: true}
  - wait: 10s
  - expect: {count: {s-0..3: {bound: 1, evicted: 3}, l-0..3: {bound: 3, evicted: 0}}}
  - quiet: 5s
  - pods: {name: f-0..1, gpus: 8, gang: f, queue: first}
  - wait: 5s
  - expect: {bound: f-0..1}
