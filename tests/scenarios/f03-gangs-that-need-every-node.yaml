kind: Scenario
description: Two gangs that each need every node do not split the cluster.
anchors:
  - &member
    gpus: 1
    min: 4
    labels: {app: train}
    spec:
      affinity:
        podAntiAffinity:
          requiredDuringSchedulingIgnoredDuringExecution:
            - {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: train}}}
steps:
  - nodes: {name: n1..4}
  - {pods: {<<: *member, name: a-0, gang: a}, wait: 1s}
  - {pods: {<<: *member, name: b-0, gang: b}, wait: 1s}
  - {pods: {<<: *member, name: a-1, gang: a}, wait: 1s}
  - {pods: {<<: *member, name: b-1, gang: b}, wait: 1s}
  - {pods: {<<: *member, name: a-2, gang: a}, wait: 1s}
  - {pods: {<<: *member, name: b-2, gang: b}, wait: 1s}
  - expect: {neverBound: a-0..2 b-0..2}
  - {pods: {<<: *member, name: a-3, gang: a}, wait: 1s}
  - pods: {<<: *member, name: b-3, gang: b}
  - expect: {differentNodes: a-0..3, pending: b-0..3, neverBound: b-0..3}
  - succeed: a-0..3
  - expect: {differentNodes: b-0..3, evicted: []}
