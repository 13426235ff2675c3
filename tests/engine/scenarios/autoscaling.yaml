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
  - expect: {bound: {big-0: n2}, pending: {restarts: without a feature, big-1: cpu}}
  - patch: {Node/n2: {status: {declaredFeatures: [RestartAllContainersOnContainerExits]}}}
  - expect: {bound: {restarts: n2}}
---
kind: Scenario
description: Gangs that have waited long for their queue still ask one at a time.
settings: {autoscaler: clusterAutoscaler}
steps:
  - apply: {apiVersion: muster.dev/v1, kind: Queue, metadata: {name: team}, spec: {limit: {nvidia.com/gpu: 16}}}
  - nodes: {name: n1..2}
  - pods:
      - {name: run-0..1, gpus: 8, gang: run, queue: team, node: n1..2}
      - {name: a-0..1, gpus: 8, cpu: 1, gang: a, queue: team, spec: {nodeSelector: {pool: new}}}
      - {name: b-0..1, gpus: 8, cpu: 2, gang: b, queue: team, spec: {nodeSelector: {pool: new}}}
      - {name: lone, gpus: 8, queue: team, spec: {nodeSelector: {pool: new}}}
  - wait: 1h
  - succeed: run-0..1
  - expect: {pending: {a-0: has been asked, b-0: No nodes are asked for}, unschedulable: []}
---
kind: Scenario
description: Reservations and gangs share their queue's limit when they ask.
settings: {autoscaler: clusterAutoscaler}
steps:
  - apply:
      - {apiVersion: muster.dev/v1, kind: Queue, metadata: {name: team}, spec: {limit: {nvidia.com/gpu: 16}}}
      - apiVersion: muster.dev/v1
        kind: Reservation
        metadata: {name: r1..2}
        spec: {queue: team, owners: {matchLabels: {a: b}}, shapes: [{count: 2, requests: {nvidia.com/gpu: 8}}], ttl: 10h}
  - pods: {name: g-0..1, gpus: 8, gang: g, queue: team}
  - expect: {events: {Reservation/r1: {reason: NodesRequested}, Reservation/r2 g-0: {reason: NodesRequested, count: 0}}}
---
kind: Scenario
description: A gang that lacks only a neighbour asks for nothing, and one whose nodes never help asks ever less often.
settings: {autoscaler: karpenter}
steps:
  - nodes: {name: n1..2}
  - pods:
      - name: near-0..1
        gpus: 8
        gang: near
        spec:
          affinity:
            podAffinity:
              requiredDuringSchedulingIgnoredDuringExecution:
                - {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: absent}}}
      - {name: huge-0..9, gpus: 8, gang: huge}
  - wait: 6h
  - expect: {events: {near-0: {reason: NodesRequested, count: 0}, huge-0: {reason: NodesRequested, count: 6}}}
---
kind: Scenario
description: Nodes are held in the domain where most have come, and not for long if the autoscaler never agreed.
settings: {autoscaler: karpenter}
steps:
  - pods: {name: g-0..2, gpus: 8, gang: g, annotations: {muster.dev/topology-required: rack}}
  - wait: 5s
  - nodes: {name: a1, labels: {rack: a}}
  - wait: 5s
  - nodes: {name: b1..2, labels: {rack: b}}
  - pods: {name: small, gpus: 1, spec: {nodeSelector: {rack: b}}}
  - expect: {pending: {small: held}}
  - wait: 11m
  - expect: {bound: small, pending: {g-0: has been asked}}
---
kind: Scenario
description: Unlike shares of a GPU ask for one node between them.
settings: {autoscaler: clusterAutoscaler}
steps:
  - pods:
      - {name: a, cpu: 1, annotations: {muster.dev/gpu-fraction: '0.25'}}
      - {name: b, cpu: 2, annotations: {muster.dev/gpu-fraction: '0.5'}}
  - expect: {pending: {a: has been asked, b: '!has been asked'}, unschedulable: []}
---
kind: Scenario
description: A lone pod speaks for itself again once the autoscaler can see that it has no room.
settings: {autoscaler: clusterAutoscaler}
steps:
  - nodes: {name: n1}
  - apply:
      apiVersion: muster.dev/v1
      kind: Reservation
      metadata: {name: r}
      spec: {owners: {matchLabels: {a: b}}, shapes: [{count: 1, requests: {nvidia.com/gpu: 8}}], ttl: 10h}
  - wait: 5s
  - pods: {name: p, gpus: 8}
  - wait: 21m
  - pods: {name: owner, gpus: 8, labels: {a: b}}
  - expect: {bound: owner, pending: {p: request for nodes failed}, unschedulable: []}
  - wait: 5m
  - expect: {unschedulable: p}
