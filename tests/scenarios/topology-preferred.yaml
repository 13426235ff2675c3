kind: Scenario
description: A preferred level is met when it can be, and otherwise the gang spans as few of its domains as it can.
anchors: [&row {muster.dev/topology-preferred: row}]
steps:
  - nodes: {name: c1, labels: {row: c}}
  - nodes: {name: a1, labels: {row: a}}
  - nodes: {name: d1, labels: {row: d}}
  - nodes: {name: b1..2, labels: {row: b}}
  - nodes: {name: a2..3, labels: {row: a}}
  - pods: {name: fits-0..1, gpus: 8, gang: fits, annotations: *row}
  - {expect: {bound: {fits-0..1: b1..2}}, succeed: fits-0..1}
  - pods: {name: spans-0..4, gpus: 8, gang: spans, annotations: *row}
  - expect: {bound: {spans-0..4: a1..3 b1..2}}
  - {delete: spans-0, expect: {absent: spans-0}}
  - pods: {name: spans-5, gpus: 8, gang: spans, min: 5, annotations: *row}
  - expect: {bound: {spans-5: a1..3 b1..2}}
