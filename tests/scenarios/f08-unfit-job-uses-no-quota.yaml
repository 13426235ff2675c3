kind: Scenario
description: A job that fits no node uses no quota and blocks nobody.
steps:
  - nodes: {name: n1..2, gpus: 4}
  - apply: {apiVersion: muster.dev/v1, kind: Queue, metadata: {name: team}, spec: {limit: {nvidia.com/gpu: 8}}}
  - pods: {name: a, gpus: 8, queue: team}
  - wait: 1h
  - expect:
      pending: a
      status: {Queue/team: {used: {nvidia.com/gpu: 0}}}
  - pods: {name: b-0..1, gpus: 4, gang: b, queue: team}
  - expect:
      bound: b-0..1
      pending: {a: [large enough, "!limit"]}
      status: {Queue/team: {used: {nvidia.com/gpu: 8}}}
