kind: Scenario
description: A limit on a class counts plain GPU requests that land on it, and later work is steered to other nodes.
anchors:
  - &h100 {nvidia.com/gpu.product: NVIDIA-H100, nvidia.com/gpu.count: "8"}
  - &t4 {nvidia.com/gpu.product: Tesla-T4, nvidia.com/gpu.count: "8"}
steps:
  - nodes: {name: fast-1..2, labels: *h100}
  - apply:
      - {apiVersion: muster.dev/v1, kind: ResourceClass, metadata: {name: h100}, spec: {resourceName: example.com/h100, selector: {models: [H100]}}}
      - {apiVersion: muster.dev/v1, kind: Queue, metadata: {name: q}, spec: {classLimits: {h100: 4}}}
  - pods: {name: first, gpus: 3, queue: q}
  - expect: {bound: first}
  - pods: {name: second, gpus: 2, queue: q}
  - expect: {pending: {second: [GPUs of class h100, a limit of 4]}}
  - nodes: {name: slow, labels: *t4}
  - expect: {bound: {second: slow}}
  - restart: scheduler
  - pods: {name: third-0..1, gpus: 4, gang: third, queue: q}
  - expect: {pending: {third-0..1: GPUs of class h100}}
  - pods: {name: named, queue: q, priority: 10, spec: {containers: [{name: main, image: none, resources: {limits: {example.com/h100: 4}}}]}}
  - expect: {bound: {named: fast-1..2}, evicted: first}
  - succeed: second
  - expect: {bound: {third-0..1: slow}}
