kind: Scenario
description: Defragmenting leaves alone a pod whose loss would stop the rest of its Job.
settings: {rescheduling: {defragment: {maxPods: 1}}}
steps:
  - nodes: {name: n1, gpus: 2}
  - nodes: {name: n2, gpus: 4}
  - apply: {apiVersion: batch/v1, kind: Job, metadata: {name: j}, spec: {parallelism: 5, completions: 5, backoffLimit: 0, template: {metadata: {annotations: {muster.dev/movable: 'true'}}, spec: {schedulerName: muster, restartPolicy: Never, containers: [{name: c, image: x, resources: {limits: {nvidia.com/gpu: 1}}}]}}}}
  - expect: {bound: j-0..4}
  - nodes: {name: n3, gpus: 1}
  - wait: 20m
  - pods: {name: rival-0..3, gang: rival, gpus: 1}
  - pods: {name: w, gpus: 2}
  - wait: 5m
  - expect: {bound: j-0..4}
---
kind: Scenario
description: A Job that must be suspended to leave a suspect GPU has places held for all its pods.
steps:
  - nodes: {name: n1..2, gpus: 1}
  - apply: {apiVersion: batch/v1, kind: Job, metadata: {name: j}, spec: {parallelism: 2, completions: 2, backoffLimit: 0, template: {metadata: {annotations: {muster.dev/movable: 'true'}}, spec: {schedulerName: muster, restartPolicy: Never, containers: [{name: c, image: x, resources: {limits: {nvidia.com/gpu: 1}}}]}}}}
  - expect: {bound: {j-0: n1, j-1: n2}}
  - nodes: {name: n3, gpus: 1}
  - pods: {name: rival-0..1, gang: rival, gpus: 1}
  - apply: {apiVersion: muster.dev/v1, kind: GpuNode, metadata: {name: n1}, status: {gpus: [{uuid: n1-0, users: [default/j-0], health: Suspect}]}}
  - wait: 5m
  - expect: {bound: {j-0..1: n2 n3}}
---
kind: Scenario
description: One idle pod does not get the busy pods of its Job stopped.
settings: {rescheduling: {idleGpus: {after: 1h, evict: true}}}
steps:
  - nodes: {name: n1, gpus: 8}
  - apply: {apiVersion: batch/v1, kind: Job, metadata: {name: j}, spec: {parallelism: 8, completions: 8, backoffLimit: 0, template: {metadata: {annotations: {muster.dev/movable: 'true'}}, spec: {schedulerName: muster, restartPolicy: Never, containers: [{name: c, image: x, resources: {limits: {nvidia.com/gpu: 1}}}]}}}}
  - expect: {bound: j-0..7}
  - apply: {apiVersion: muster.dev/v1, kind: GpuNode, metadata: {name: n1}, status: {gpus: [{uuid: n1-0, users: [default/j-0], idleSince: now+0s}, {uuid: n1-1, users: [default/j-1]}, {uuid: n1-2, users: [default/j-2]}, {uuid: n1-3, users: [default/j-3]}, {uuid: n1-4, users: [default/j-4]}, {uuid: n1-5, users: [default/j-5]}, {uuid: n1-6, users: [default/j-6]}, {uuid: n1-7, users: [default/j-7]}]}}
  - pods: {name: w, gpus: 1}
  - wait: 2h
  - expect: {count: {j-1..7: {evicted: 0}}}
---
kind: Scenario
description: A Job that eviction would fail, and that cannot be suspended, is not moved off a suspect GPU.
steps:
  - nodes: {name: n1..2, gpus: 1}
  - apply: {apiVersion: batch/v1, kind: Job, metadata: {name: j, labels: {muster.dev/gang: j}, annotations: {muster.dev/suspendable: 'false'}}, spec: {parallelism: 2, completions: 2, backoffLimit: 0, template: {metadata: {annotations: {muster.dev/movable: 'true'}}, spec: {schedulerName: muster, restartPolicy: Never, containers: [{name: c, image: x, resources: {limits: {nvidia.com/gpu: 1}}}]}}}}
  - expect: {bound: {j-0: n1, j-1: n2}}
  - nodes: {name: n3, gpus: 1}
  - apply: {apiVersion: muster.dev/v1, kind: GpuNode, metadata: {name: n1}, status: {gpus: [{uuid: n1-0, users: [default/j-0], health: Suspect}]}}
  - wait: 5m
  - expect: {events: {j-0: {message: Eviction fails, count: 0}}}
---
kind: Scenario
description: Spare members leave suspect GPUs one by one, as far as sound ones are free.
steps:
  - nodes: {name: n1..4, gpus: 1}
  - pods: {name: e-0..3, gpus: 1, gang: e, min: 1, owned: true, node: n1 n2 n3 n4, annotations: {muster.dev/movable: 'true'}}
  - nodes: {name: n5, gpus: 1}
  - apply: {apiVersion: muster.dev/v1, kind: GpuNode, metadata: {name: n1}, status: {gpus: [{uuid: n1-0, users: [default/e-0], health: Suspect}]}}
  - apply: {apiVersion: muster.dev/v1, kind: GpuNode, metadata: {name: n2}, status: {gpus: [{uuid: n2-0, users: [default/e-1], health: Suspect}]}}
  - wait: 5m
  - expect: {count: {e-*: {evicted: 1}}}
---
kind: Scenario
description: A gang is moved for load only if all its pods are among the victims.
settings: {rescheduling: {coolDown: 1m, load: {target: {cpu: 70}, maxAge: 20m, victims: {labels: {tier: batch}}}}}
steps:
  - nodes: {name: n1..2, cpu: 16}
  - pods: {name: g-0, gang: g, min: 2, cpu: 2, node: n1, owned: true, annotations: {muster.dev/movable: 'true'}, labels: {tier: batch}}
  - pods: {name: g-1, gang: g, min: 2, cpu: 2, node: n1, owned: true, annotations: {muster.dev/movable: 'true'}, labels: {tier: prod}}
  - wait: 5m
  - apply: {apiVersion: metrics.k8s.io/v1beta1, kind: NodeMetrics, timestamp: now+0s, window: 1m, metadata: {name: n1}, usage: {cpu: '14'}}
  - apply: {apiVersion: metrics.k8s.io/v1beta1, kind: NodeMetrics, timestamp: now+0s, window: 1m, metadata: {name: n2}, usage: {cpu: '1'}}
  - apply: {apiVersion: metrics.k8s.io/v1beta1, kind: PodMetrics, timestamp: now+0s, window: 1m, metadata: {name: g-0..1}, containers: [{usage: {cpu: '3'}}]}
  - wait: 1m
  - expect: {evicted: []}
---
kind: Scenario
description: One member's Volcano annotation does not consent for its gang.
settings: {rescheduling: {volcanoPreemptableMoves: true, idleGpus: {after: 1h, evict: true}}}
steps:
  - nodes: {name: n1, gpus: 2}
  - pods: {name: g-0, gang: g, min: 2, gpus: 1, annotations: {volcano.sh/preemptable: 'true'}}
  - pods: {name: g-1, gang: g, min: 2, gpus: 1}
  - expect: {bound: g-0..1}
  - apply: {apiVersion: muster.dev/v1, kind: GpuNode, metadata: {name: n1}, status: {gpus: [{uuid: n1-0, users: [default/g-0], idleSince: now+0s}, {uuid: n1-1, users: [default/g-1], idleSince: now+0s}]}}
  - pods: {name: w, gpus: 1}
  - wait: 2h
  - expect: {evicted: []}
---
kind: Scenario
description: Volcano's annotation is no consent when it says false.
settings: {rescheduling: {volcanoPreemptableMoves: true, idleGpus: {after: 1h, evict: true}}}
steps:
  - nodes: {name: n1, gpus: 1}
  - pods: {name: nb, gpus: 1, node: n1, annotations: {volcano.sh/preemptable: 'false', muster.dev/preemptible: 'true'}}
  - apply: {apiVersion: muster.dev/v1, kind: GpuNode, metadata: {name: n1}, status: {gpus: [{uuid: n1-0, users: [default/nb], idleSince: now+0s}]}}
  - pods: {name: w, gpus: 1}
  - wait: 2h
  - expect: {evicted: []}
---
kind: Scenario
description: Notice comes out of the time window.
settings: {rescheduling: {timeWindows: {zones: {z: '00:00-02:00'}}}}
steps:
  - nodes: {name: n1, labels: {volcano.sh/revocable-zone: z}}
  - pods: {name: m, gpus: 1, annotations: {muster.dev/movable: 'true', muster.dev/notice: 1h}}
  - expect: {bound: m}
  - wait: 130m
  - expect: {evicted: m}
---
kind: Scenario
description: A window takes no job that its queue's default run time would take past it.
settings: {rescheduling: {timeWindows: {zones: {z: '00:00-02:00'}}}}
steps:
  - nodes: {name: n1, labels: {volcano.sh/revocable-zone: z}}
  - apply: {apiVersion: muster.dev/v1, kind: Queue, metadata: {name: q}, spec: {defaultRuntime: 5h}}
  - pods: {name: m, gpus: 1, queue: q, annotations: {muster.dev/movable: 'true'}}
  - expect: {unbound: m}
