kind: Scenario
description: One machine, else the tightest rack, else the tightest zone, and in it the fewest racks and nodes.
anchors:
  - &a {topology.kubernetes.io/zone: z1, topology.kubernetes.io/rack: a}
  - &b {topology.kubernetes.io/zone: z1, topology.kubernetes.io/rack: b}
  - &c {topology.kubernetes.io/zone: z2, topology.kubernetes.io/rack: c}
  - &d {topology.kubernetes.io/zone: z2, topology.kubernetes.io/rack: d}
  - &e {topology.kubernetes.io/zone: z2, topology.kubernetes.io/rack: e}
steps:
  - nodes: {name: e1, labels: *e}
  - nodes: {name: c1..4, labels: *c}
  - nodes: {name: a1..3, labels: *a}
  - nodes: {name: d1..3, labels: *d}
  - nodes: {name: b1..2, labels: *b}
  - pods: {name: one-0..3, gpus: 2, gang: one}
  - {expect: {sameNode: one-0..3}, succeed: one-0..3}
  - pods: {name: two-0..3, gpus: 4, gang: two}
  - {expect: {bound: {two-0..3: b1..2}}, succeed: two-0..3}
  - pods: {name: five-0..4, gpus: 8, gang: five}
  - {expect: {bound: {five-0..4: a1..3 b1..2}}, succeed: five-0..4}
  - pods: {name: seven-0..6, gpus: 8, gang: seven}
  - {expect: {bound: {seven-0..6: c1..4 d1..3}}, succeed: seven-0..6}
  - pods: {name: nine-0..8, gpus: 8, gang: nine}
  - expect: {bound: {nine-0..8: a1..3 b1..2 c1..4}}
  - pods: {name: rest-0..1, gpus: 8, gang: rest, annotations: {muster.dev/topology-required: topology.kubernetes.io/rack}}
  - expect: {bound: {rest-0..1: d1..3}}
