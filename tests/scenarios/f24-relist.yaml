kind: Scenario
description: A relist catches missed deletions and reused names.
steps:
  - nodes: {name: n1..2}
  - apply: {apiVersion: muster.dev/v1, kind: Queue, metadata: {name: team}, spec: {}}
  - pods: {name: w-0 gone, gpus: 8, node: n1..2, queue: team}
  - pods: {name: waiting, gpus: 8, queue: team}
  - expect: {pending: waiting}
  - {watches: break, delete: w-0 gone, wait: 5s}
  - pods: {name: w-0, gpus: 8, queue: team}
  - expect: {unbound: w-0 waiting}
  - watches: relist
  - expect:
      differentNodes: w-0 waiting
      status: {Queue/team: {used: {nvidia.com/gpu: 16}}}
