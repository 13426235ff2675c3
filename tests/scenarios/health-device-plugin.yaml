kind: Scenario
description: >-
  With the stock device plugin, only a pod that the agent names is evicted, and the node takes GPU work only while its
  bad GPU is known to be occupied or withdrawn.
steps:
  - nodes: {name: n1, gpus: 4}
  - pods: [{name: a, gpus: 1, node: n1, owned: true}, {name: b, gpus: 1, node: n1}]
  - apply:
      apiVersion: muster.dev/v1
      kind: GpuNode
      metadata: {name: n1}
      status: {gpus: [{uuid: GPU-0, health: Quarantined}, {uuid: GPU-1}, {uuid: GPU-2}, {uuid: GPU-3}]}
  - pods: [{name: c, gpus: 1}, {name: cpu-only, cpu: 1}]
  - expect: {evicted: [], bound: cpu-only, pending: {c: has a quarantined or cordoned GPU}}
  - expect: {events: {GpuNode/n1: {reason: GpuUsersUnknown, message: agent.readKubeletSocket, count: 1}}}
  - apply:
      apiVersion: policy/v1
      kind: PodDisruptionBudget
      metadata: {name: all}
      spec: {selector: {}, maxUnavailable: 0}
  - wait: 2s
  - patch:
      GpuNode/n1:
        status:
          gpus: [{uuid: GPU-0, health: Quarantined, users: [default/a]}, {uuid: GPU-1}, {uuid: GPU-2}, {uuid: GPU-3}]
  - expect: {evicted: [], bound: c, events: {a: {reason: StaysOnBadGpu, count: 1}}}
  - delete: PodDisruptionBudget/all
  - expect: {evicted: a, bound: b c, pending: {a: has a quarantined or cordoned GPU}}
  # The list of users still has the name, which is now the replacement's.
  - patch: {Node/n1: {status: {allocatable: {nvidia.com/gpu: "3"}}}}
  - expect: {bound: a b c, count: {a: {evicted: 1}}}
