kind: Scenario
description: A reservation is booked on another GPU route when the first is taken.
steps:
  - nodes: {name: n1, gpus: 2, labels: {rack: a, nvidia.com/gpu.product: A10, nvidia.com/gpu.memory: '24000', nvidia.com/gpu.count: '2'}}
  - nodes: {name: n2, gpus: 0, labels: {rack: a, muster.dev/gpu-route: direct}}
  - apply: {apiVersion: muster.dev/v1, kind: GpuNode, metadata: {name: n2}, status: {gpus: [{uuid: GPU-n20, model: A10, memory: 24Gi, health: Healthy}, {uuid: GPU-n21, model: A10, memory: 24Gi, health: Healthy}]}}
  - pods: {name: x, gpus: 2}
  - expect: {bound: x}
  - apply: {apiVersion: muster.dev/v1, kind: Reservation, metadata: {name: a}, spec: {owners: {matchLabels: {for: a}}, shapes: [{count: 1, requests: {nvidia.com/gpu: 2}}], start: now+1h, ttl: 1h}}
  - wait: 10m
  - expect: {status: {Reservation/a: {phase: Booked}}}
---
kind: Scenario
description: Or booked already.
steps:
  - nodes: {name: n1, gpus: 2, labels: {rack: a, nvidia.com/gpu.product: A10, nvidia.com/gpu.memory: '24000', nvidia.com/gpu.count: '2'}}
  - nodes: {name: n2, gpus: 0, labels: {rack: a}}
  - apply: {apiVersion: resource.k8s.io/v1, kind: DeviceClass, metadata: {name: gpu.nvidia.com}, spec: {}}
  - apply: {apiVersion: resource.k8s.io/v1, kind: ResourceClaimTemplate, metadata: {name: one}, spec: {spec: {devices: {requests: [{name: gpu, exactly: {deviceClassName: gpu.nvidia.com}}]}}}}
  - apply: {apiVersion: resource.k8s.io/v1, kind: ResourceSlice, metadata: {name: n2}, spec: {driver: gpu.nvidia.com, nodeName: n2, pool: {name: n2, generation: 1, resourceSliceCount: 1}, devices: [{name: g0, attributes: {productName: {string: A10}}, capacity: {memory: {value: 24Gi}}}, {name: g1, attributes: {productName: {string: A10}}, capacity: {memory: {value: 24Gi}}}]}}
  - apply: {apiVersion: muster.dev/v1, kind: Reservation, metadata: {name: a}, spec: {owners: {matchLabels: {for: a}}, shapes: [{count: 1, requests: {nvidia.com/gpu: 2}}], start: now+1h, ttl: 1h}}
  - apply: {apiVersion: muster.dev/v1, kind: Reservation, metadata: {name: b}, spec: {owners: {matchLabels: {for: b}}, shapes: [{count: 1, requests: {nvidia.com/gpu: 2}}], start: now+1h, ttl: 1h}}
  - expect: {status: {Reservation/a: {phase: Booked}, Reservation/b: {phase: Booked}}}
---
kind: Scenario
description: A reservation spans GPU routes.
steps:
  - nodes: {name: n1, gpus: 2, labels: {rack: a, nvidia.com/gpu.product: A10, nvidia.com/gpu.memory: '24000', nvidia.com/gpu.count: '2'}}
  - nodes: {name: n2, gpus: 0, labels: {rack: a, muster.dev/gpu-route: direct}}
  - apply: {apiVersion: muster.dev/v1, kind: GpuNode, metadata: {name: n2}, status: {gpus: [{uuid: GPU-n20, model: A10, memory: 24Gi, health: Healthy}, {uuid: GPU-n21, model: A10, memory: 24Gi, health: Healthy}]}}
  - apply: {apiVersion: muster.dev/v1, kind: Reservation, metadata: {name: a}, spec: {owners: {matchLabels: {for: a}}, shapes: [{count: 2, requests: {nvidia.com/gpu: 2}}], start: now+1h, ttl: 1h}}
  - expect: {status: {Reservation/a: {phase: Booked}}}
---
kind: Scenario
description: Work that raises its max-runtime after a booking counted on it gives way all the same.
steps:
  - nodes: {name: n1, labels: {rack: a}}
  - pods: {name: s, gpus: 8, annotations: {muster.dev/max-runtime: 30m}}
  - expect: {bound: s}
  - apply: {apiVersion: muster.dev/v1, kind: Reservation, metadata: {name: a}, spec: {owners: {matchLabels: {for: a}}, shapes: [{count: 1, requests: {nvidia.com/gpu: 8}}], start: now+1h, ttl: 1h}}
  - expect: {status: {Reservation/a: {phase: Booked}}}
  - patch: {s: {metadata: {annotations: {muster.dev/max-runtime: 50h}}}}
  - wait: 1h
  - expect: {status: {Reservation/a: {phase: Active}}}
---
kind: Scenario
description: So does work that ceases to be preemptible.
steps:
  - nodes: {name: n1, labels: {rack: a}}
  - pods: {name: s, gpus: 8}
  - expect: {bound: s}
  - apply: {apiVersion: muster.dev/v1, kind: Reservation, metadata: {name: a}, spec: {nodes: {matchLabels: {rack: a}}, start: now+5h, ttl: 1h, preempt: true}}
  - expect: {status: {Reservation/a: {phase: Booked}}}
  - patch: {s: {metadata: {annotations: {muster.dev/preemptible: 'false'}}}}
  - wait: 5h
  - expect: {status: {Reservation/a: {phase: Active}}}
---
kind: Scenario
description: Work that backfilled a hold on quota is held to its word after a restart.
steps:
  - nodes: {name: n1, labels: {rack: a}}
  - nodes: {name: n2, labels: {rack: b}}
  - apply: {apiVersion: muster.dev/v1, kind: Queue, metadata: {name: q}, spec: {limit: {nvidia.com/gpu: 8}}}
  - pods: {name: old, gpus: 4, queue: q, annotations: {muster.dev/max-runtime: 9h}}
  - expect: {bound: old}
  - pods: {name: big, gpus: 8, queue: q}
  - wait: 130m
  - pods: {name: s, gpus: 1, queue: q, annotations: {muster.dev/max-runtime: 10m}}
  - expect: {bound: s}
  - restart: scheduler
  - wait: 20m
  - succeed: old
  - wait: 3h
  - expect: {bound: big}
---
kind: Scenario
description: Of two reservations of one whole node for the same time, the later waits, and is booked when the first goes.
steps:
  - nodes: {name: n1, labels: {rack: a}}
  - apply: {apiVersion: muster.dev/v1, kind: Reservation, metadata: {name: a}, spec: {owners: {matchLabels: {for: a}}, nodes: {matchLabels: {rack: a}}, start: now+1h, ttl: 5h}}
  - apply: {apiVersion: muster.dev/v1, kind: Reservation, metadata: {name: b}, spec: {owners: {matchLabels: {for: b}}, nodes: {matchLabels: {rack: a}}, start: now+1h, ttl: 5h}}
  - expect: {status: {Reservation/a: {phase: Booked}, Reservation/b: {phase: Pending, message: reservation default/a}}}
  - {restart: scheduler, wait: 61m}
  - pods: [{name: of-b, gpus: 8, labels: {for: b}}, {name: of-a, gpus: 8, labels: {for: a}}]
  - expect: {bound: of-a, pending: of-b}
  - {delete: Reservation/a of-a, wait: 15s}
  - expect: {bound: of-b, status: {Reservation/b: {phase: Active}}}
