# Two racks of K80 nodes under the device plugin, and a mixed node on the direct route.
apiVersion: v1
kind: Node
metadata:
  name: k80-a1
  labels:
    topology.kubernetes.io/rack: a
    nvidia.com/gpu.product: Tesla-K80
    nvidia.com/gpu.count: "4"
    nvidia.com/gpu.memory: "11441"
status: {allocatable: {cpu: "32", memory: 256Gi, nvidia.com/gpu: "4", pods: "110"}}
---
apiVersion: v1
kind: Node
metadata:
  name: k80-b1
  labels:
    topology.kubernetes.io/rack: b
    nvidia.com/gpu.product: Tesla-K80
    nvidia.com/gpu.count: "4"
    nvidia.com/gpu.memory: "11441"
status: {allocatable: {cpu: "32", memory: 256Gi, nvidia.com/gpu: "4", rdma/ib: "64", pods: "110"}}
---
apiVersion: v1
kind: Node
metadata:
  name: k80-b2
  labels:
    topology.kubernetes.io/rack: b
    nvidia.com/gpu.product: Tesla-K80
    nvidia.com/gpu.count: "4"
    nvidia.com/gpu.memory: "11441"
status: {allocatable: {cpu: "32", memory: 256Gi, nvidia.com/gpu: "4", rdma/ib: "64", pods: "110"}}
---
apiVersion: v1
kind: Node
metadata:
  name: p4-a2
  labels:
    topology.kubernetes.io/rack: a
    nvidia.com/gpu.product: Tesla-P4
    nvidia.com/gpu.count: "4"
    nvidia.com/gpu.memory: "7680"
status: {allocatable: {cpu: "32", memory: 256Gi, nvidia.com/gpu: "4", pods: "110"}}
---
apiVersion: v1
kind: Node
metadata:
  name: mixed
  labels: {muster.dev/gpu-route: direct}
status: {allocatable: {cpu: "32", memory: 256Gi, pods: "110"}}
---
# On a real node, `muster agent` publishes this.
apiVersion: muster.dev/v1
kind: GpuNode
metadata: {name: mixed}
status:
  gpus:
    - {uuid: GPU-a, model: NVIDIA GeForce GTX 1080, memory: 8Gi, health: Healthy}
    - {uuid: GPU-b, model: Tesla T4, memory: 15Gi, health: Healthy}
    - {uuid: GPU-c, model: NVIDIA GeForce GTX 1080, memory: 8Gi, health: Healthy}
