kind: Scenario
description: Two pods of a gang with one GPU each get a linked pair, and wait for one if they need it.
steps:
  - nodes: {name: n1, gpus: 0, labels: {muster.dev/gpu-route: direct}}
  - apply:
      apiVersion: muster.dev/v1
      kind: GpuNode
      metadata: {name: n1}
      status:
        gpus:
          - {uuid: GPU-0, links: [{peer: GPU-2, nvlinks: 2}]}
          - {uuid: GPU-1, links: [{peer: GPU-3, nvlinks: 2}]}
          - {uuid: GPU-2, links: [{peer: GPU-0, nvlinks: 2}]}
          - {uuid: GPU-3, links: [{peer: GPU-1, nvlinks: 2}]}
  - pods: {name: a-0..1, gang: a, annotations: {muster.dev/gpu-count: "1"}}
  - expect: {gpus: {a-0: GPU-0, a-1: GPU-2}}
  - pods: {name: lone-0..1, annotations: {muster.dev/gpu-count: "1"}}
  - expect: {gpus: {lone-0: GPU-1, lone-1: GPU-3}}
  - delete: a-0..1
  - pods: {name: single-0..1, annotations: {muster.dev/gpu-count: "1"}}
  - expect: {gpus: {single-0: GPU-0, single-1: GPU-2}}
  - delete: single-1 lone-0
  - pods: {name: b-0..1, gang: b, annotations: {muster.dev/gpu-count: "1", muster.dev/needs: nvlink}}
  - expect: {pending: b-0..1}
  - delete: lone-1
  - expect: {gpus: {b-0: GPU-1, b-1: GPU-3}}
