kind: Scenario
description: HyperNodes are levels, by tier or by name, whichever way they select their members.
steps:
  - nodes: {name: a1 c1 b1 a2 b2 c2 c3}
  - patch: {Node/c1 Node/c2 Node/c3: {metadata: {labels: {switch: c}}}}
  - apply:
      - apiVersion: topology.volcano.sh/v1alpha1
        kind: HyperNode
        metadata: {name: leaf-a}
        spec:
          tier: 1
          tierName: leaf
          members:
            - {type: Node, selector: {exactMatch: {name: a1}}}
            - {type: Node, selector: {exactMatch: {name: a2}}}
      - apiVersion: topology.volcano.sh/v1alpha1
        kind: HyperNode
        metadata: {name: leaf-b}
        spec: {tier: 1, tierName: leaf, members: [{type: Node, selector: {regexMatch: {pattern: "^b[0-9]$"}}}]}
      - apiVersion: topology.volcano.sh/v1alpha1
        kind: HyperNode
        metadata: {name: leaf-c}
        spec: {tier: 1, tierName: leaf, members: [{type: Node, selector: {labelMatch: {matchLabels: {switch: c}}}}]}
  - pods: {name: three-0..2, gpus: 8, gang: three}
  - expect: {bound: {three-0..2: c1..3}}
  - pods: {name: named-0..2, gpus: 8, gang: named, annotations: {muster.dev/topology-required: leaf}}
  - pods: {name: four-0..3, gpus: 8, gang: four, annotations: {volcano.sh/network-topology-highest-tier: "1"}}
  - expect: {pending: {named-0..2: [one leaf, 2 fit], four-0..3: tier 1 or below}}
  - apply:
      apiVersion: topology.volcano.sh/v1alpha1
      kind: HyperNode
      metadata: {name: spine}
      spec: {tier: 2, members: [{type: HyperNode, selector: {regexMatch: {pattern: "leaf-[ab]|spine"}}}]}
  - {succeed: three-0..2, expect: {bound: {named-0..2: c1..3}, pending: four-0..3}}
  - patch: {HyperNode/spine: {spec: {tier: 1, members: [{type: Node, selector: {regexMatch: {pattern: "^[ab]"}}}]}}}
  - delete: HyperNode/leaf-a HyperNode/leaf-b
  - expect: {bound: {four-0..3: a1..2 b1..2}}
