kind: Scenario
description: A quota refusal names the queue, the resource and the numbers.
steps:
  - nodes: {name: n1..3}
  - apply: {apiVersion: muster.dev/v1, kind: Queue, metadata: {name: vision}, spec: {limit: {nvidia.com/gpu: 8, cpu: 100}}}
  - pods: {name: running, gpus: 6, cpu: 10, queue: vision}
  - expect: {bound: running}
  - apply:
      apiVersion: scheduling.volcano.sh/v1beta1
      kind: PodGroup
      metadata: {name: g}
      spec: {minMember: 2, queue: vision}
  - pods: {name: g-0..1, gpus: 2, cpu: 1, annotations: {scheduling.k8s.io/group-name: g}}
  - expect:
      pending: {g-0..1: &says [vision, nvidia.com/gpu, "4", "6", "8", "!cpu", "!node"]}
      status: {PodGroup/g: {message: *says}}
      neverBound: g-0..1
