kind: Scenario
description: A Suspect GPU is used only when no sound one is free, even where every node has one.
anchors: [&whole {muster.dev/gpu-fraction: "1"}]
steps:
  - nodes: {name: n1..2, gpus: 0, labels: {muster.dev/gpu-route: direct}}
  - apply:
      - {apiVersion: muster.dev/v1, kind: GpuNode, metadata: {name: n1}, status: {gpus: [{uuid: a0, health: Suspect}, {uuid: a1}]}}
      - {apiVersion: muster.dev/v1, kind: GpuNode, metadata: {name: n2}, status: {gpus: [{uuid: b0, health: Suspect}, {uuid: b1}, {uuid: b2}]}}
  - pods: {name: p1..3, annotations: *whole}
  - expect: {gpus: {p1: a1, p2: b1, p3: b2}}
  - pods: {name: p4, annotations: *whole}
  - expect: {bound: p4}
