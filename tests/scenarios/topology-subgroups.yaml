kind: Scenario
description: Each subgroup has one rack and the whole gang one zone, also when the first rack to fit is the wrong one.
anchors: [&group {scheduling.k8s.io/group-name: train}]
steps:
  - nodes: {name: x1..2, labels: {zone: z1, rack: x}}
  - nodes: {name: y1..3, labels: {zone: z1, rack: v}}
  - nodes: {name: u1, labels: {zone: z1, rack: u}}
  - nodes: {name: a1..4, labels: {zone: z2, rack: a}}
  - nodes: {name: b1..3, labels: {zone: z2, rack: b}}
  - apply:
      apiVersion: scheduling.volcano.sh/v1beta1
      kind: PodGroup
      metadata: {name: train}
      spec:
        minMember: 7
        networkTopology: {mode: hard, highestTierName: zone}
        subGroupPolicy:
          - name: small
            subGroupSize: 2
            minSubGroups: 2
            labelSelector: {matchLabels: {size: small}}
            matchLabelKeys: [part]
            networkTopology: {mode: hard, highestTierName: rack}
          - name: large
            subGroupSize: 3
            minSubGroups: 1
            labelSelector: {matchLabels: {size: large}}
            networkTopology: {mode: hard, highestTierName: rack}
  - pods: {name: p-0..1, gpus: 8, labels: {size: small, part: p}, annotations: *group}
  - pods: {name: q-0..1, gpus: 8, labels: {size: small, part: q}, annotations: *group}
  - pods: {name: r-0..2, gpus: 8, labels: {size: large}, annotations: *group}
  - expect: {bound: {p-0..1 q-0..1: a1..4, r-0..2: b1..3}}
  - {cordon: b1..3, delete: r-0}
  - nodes: {name: a5, labels: {zone: z2, rack: a}}
  - pods: {name: r-3, gpus: 8, labels: {size: large}, annotations: *group}
  - expect: {pending: {r-3: rack}}
  - uncordon: b1..3
  - expect: {bound: {r-3: b1..3}}
