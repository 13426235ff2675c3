kind: Scenario
description: Seven small MIG slices are one GPU to a queue's limit.
steps:
  - apply:
      - apiVersion: v1
        kind: Node
        metadata: {name: n1}
        status: {allocatable: {cpu: 64, memory: 1Ti, pods: 110, nvidia.com/mig-1g.10gb: 14}, conditions: [{type: Ready, status: "True"}]}
      - {apiVersion: muster.dev/v1, kind: Queue, metadata: {name: q}, spec: {limit: {nvidia.com/gpu: 1}}}
  - pods: {name: slice-0..8, queue: q, spec: {containers: [{name: main, image: none, resources: {limits: {nvidia.com/mig-1g.10gb: 1}}}]}}
  - expect: {count: {slice-0..8: {bound: 7, pending: 2}}}
