kind: Scenario
description: An elastic gang starts where all of it has room, and with whichever members make a minimum that fits.
simulatorOnly: on a real cluster the first member may be bound before the others exist
steps:
  - nodes: {name: n1..3, cpu: 8}
  - pods: [{name: old-1, gpus: 6, node: n1}, {name: old-2, gpus: 5, node: n2}]
  - pods: {name: e-0..5, gpus: 1, gang: e, min: 1}
  - expect: {bound: {e-0..5: n3}}
  - {delete: e-0..5, cordon: n1 n2}
  - expect: {absent: e-0..5}
  - pods:
      - {name: hungry-0..1, gpus: 1, cpu: 6, gang: u, min: 2}
      - {name: lean-0..1, gpus: 2, cpu: 3, gang: u, min: 2}
  - expect: {bound: lean-0..1, pending: hungry-0..1}
