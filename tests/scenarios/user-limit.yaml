kind: Scenario
description: A parent's perUser.limit caps each user across its children and across a restart, and keeps nobody else waiting.
settings: {holds: {starvationDelay: 1s}}
anchors: [&ann {muster.dev/user: ann}]
steps:
  - nodes: {name: n1..2}
  - apply:
      - {apiVersion: muster.dev/v1, kind: Queue, metadata: {name: lab}, spec: {perUser: {limit: {nvidia.com/gpu: 6}}}}
      - {apiVersion: muster.dev/v1, kind: Queue, metadata: {name: a b}, spec: {parent: lab}}
  - pods: {name: first, gpus: 4, queue: a, annotations: *ann}
  - expect: {bound: first}
  - pods: {name: second-0..1, gpus: 2, gang: second, queue: b, annotations: *ann}
  - expect: {pending: {second-0..1: [its user has 4 in use, queue lab allows each user 6]}}
  - restart: scheduler
  - pods:
      - {name: bob, gpus: 6, queue: b, annotations: {muster.dev/user: bob}}
      - {name: nameless, gpus: 4, queue: a}
  - expect: {bound: bob nameless, neverBound: second-0..1}
  - pods: {name: urgent, gpus: 3, queue: a, priority: 10, annotations: *ann}
  - expect: {bound: urgent, evicted: first}
  - succeed: urgent
  - expect: {bound: second-0..1}
