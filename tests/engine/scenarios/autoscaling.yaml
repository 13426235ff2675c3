kind: Scenario
description: Spare members ask for nodes only as far as their queue's limit goes.
steps:
  - nodes: {name: n1}
  - apply: {apiVersion: muster.dev/v1, kind: Queue, metadata: {name: team}, spec: {limit: {nvidia.com/gpu: 24}}}
  - pods: {name: w-0..5, gpus: 8, gang: w, min: 1, queue: team}
  - expect: {bound: w-0, unschedulable: w-1..2}
---
kind: Scenario
description: A pod that no node ever suits does not keep the rest of its queue from getting nodes for ever.
steps:
  - apply: {apiVersion: muster.dev/v1, kind: Queue, metadata: {name: team}, spec: {limit: {nvidia.com/gpu: 8}}}
  - pods: {name: typo, gpus: 8, queue: team, spec: {nodeSelector: {pool: absent}}}
  - pods: {name: good-0..1, gpus: 8, queue: team}
  - expect: {unschedulable: typo}
  - wait: 21m
  - expect: {unschedulable: typo good-0}
---
kind: Scenario
description: Only pods below the setting give way, in whichever queue the job is, and never a DaemonSet's.
settings: {preemption: {otherSchedulersBelow: 0}}
steps:
  - nodes: {name: n1..3}
  - apply:
      - {apiVersion: muster.dev/v1, kind: Queue, metadata: {name: team}, spec: {weight: 2}}
      - apiVersion: v1
        kind: Pod
        metadata: {name: daemon, ownerReferences: [{apiVersion: apps/v1, kind: DaemonSet, name: d, uid: d, controller: true}]}
        spec: {nodeName: n3, priority: -5, containers: [{name: c, image: x, resources: {limits: {nvidia.com/gpu: 1}}}]}
  - pods:
      - {name: balloon-0..1, gpus: 4, priority: -100, node: n1, spec: {schedulerName: default-scheduler}}
      - {name: service, gpus: 8, node: n2, spec: {schedulerName: default-scheduler}}
  - pods: {name: pair-0..1, gpus: 8, gang: pair, priority: 100, queue: team}
  - expect: {pending: pair-0..1, evicted: []}
  - pods: {name: one, gpus: 8, queue: team}
  - expect: {bound: {one: n1}, evicted: balloon-0..1}
---
kind: Scenario
description: A pod goes only where the kubelet declares the features that it uses, and a resize in progress counts.
steps:
  - nodes: {name: n1..2, cpu: 64}
  - apply:
      - apiVersion: v1
        kind: Pod
        metadata: {name: restarts}
        spec: {schedulerName: muster, containers: [{name: c, image: x, restartPolicyRules: [{action: RestartAllContainers}]}]}
      - apiVersion: v1
        kind: Pod
        metadata: {name: shrinking, resourceVersion: '1'}
        spec: {nodeName: n1, resources: {requests: {cpu: 4}}, containers: [{name: c, image: x}]}
        status: {phase: Running, allocatedResources: {cpu: 60}, resources: {requests: {cpu: 60}}}
  - pods: {name: big-0..1, cpu: 40}
  - expect: {bound: {big-0: n2}, pending: {restarts: does not declare, big-1: cpu}}
  - patch: {Node/n2: {status: {declaredFeatures: [RestartAllContainersOnContainerExits]}}}
  - expect: {bound: {restarts: n2}}
