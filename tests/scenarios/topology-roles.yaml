kind: Scenario
description: Servers go beside their workers, unless that would leave free GPUs without CPU. Then they stay in the rack.
anchors: [&a {topology.kubernetes.io/rack: a}, &b {topology.kubernetes.io/rack: b}]
steps:
  - nodes: {name: cpu-a, gpus: 0, cpu: 32, labels: *a}
  - nodes: {name: cpu-b, gpus: 0, cpu: 64, labels: *b}
  - nodes: {name: gpu-b, cpu: 64, labels: *b}
  - pods: {name: light-ps, cpu: 2, gang: light, min: 2}
  - pods: {name: light-w, gpus: 4, cpu: 16, gang: light, min: 2}
  - {expect: {bound: {light-ps light-w: gpu-b}}, succeed: light-ps light-w}
  - pods: {name: heavy-ps, cpu: 32, gang: heavy, min: 2}
  - pods: {name: heavy-w, gpus: 4, cpu: 24, gang: heavy, min: 2}
  - {expect: {bound: {heavy-w: gpu-b, heavy-ps: cpu-b}}, succeed: heavy-ps heavy-w}
  - {cordon: cpu-b, wait: 1s}
  - pods: {name: far-ps, cpu: 32, gang: far, min: 2}
  - pods: {name: far-w, gpus: 4, cpu: 24, gang: far, min: 2}
  - expect: {bound: {far-w: gpu-b, far-ps: cpu-a}}
