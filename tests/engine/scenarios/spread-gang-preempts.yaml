kind: Scenario
description: A gang that must spread evenly preempts on every node, twice over.
steps:
  - nodes: {name: n1..16, gpus: 4}
  - pods: {name: low-1..64, gpus: 1}
  - expect: {bound: low-1..64}
  - pods:
      name: g-1..32
      gpus: 2
      gang: g
      priority: 10
      spec:
        topologySpreadConstraints:
          - {maxSkew: 1, topologyKey: kubernetes.io/hostname, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {muster.dev/gang: g}}}
  - expect: {bound: g-1..32}
