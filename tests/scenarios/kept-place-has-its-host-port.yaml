kind: Scenario
description: A kept place keeps its member's host port.
anchors:
  - &port {containers: [{name: c, image: none, ports: [{containerPort: 29500, hostPort: 29500}]}]}
steps:
  - nodes: {name: n1..2}
  - pods: {name: a-0..1, gang: a, owned: true, spec: *port}
  - expect: {bound: a-0..1}
  - pods: {name: rival, spec: *port}
  - delete: a-1
  - expect: {absent: a-1, pending: rival}
  - pods: {name: a-2, gang: a, min: 2, owned: true, spec: *port}
  - expect: {bound: a-2, neverBound: rival}
