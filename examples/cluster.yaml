# Three nodes with 8 GPUs each, in two racks, and one with none.
apiVersion: v1
kind: Node
metadata:
  name: gpu-1
  labels:
    kubernetes.io/hostname: gpu-1
    topology.example.com/rack: a
    nvidia.com/gpu.product: NVIDIA-H100-80GB-HBM3
status:
  capacity: &resources {cpu: "96", memory: 1Ti, nvidia.com/gpu: "8", pods: "110"}
  allocatable: *resources
  conditions: [{type: Ready, status: "True"}]
---
apiVersion: v1
kind: Node
metadata:
  name: gpu-2
  labels:
    kubernetes.io/hostname: gpu-2
    topology.example.com/rack: a
    nvidia.com/gpu.product: NVIDIA-H100-80GB-HBM3
status:
  capacity: &resources {cpu: "96", memory: 1Ti, nvidia.com/gpu: "8", pods: "110"}
  allocatable: *resources
  conditions: [{type: Ready, status: "True"}]
---
apiVersion: v1
kind: Node
metadata:
  name: gpu-3
  labels:
    kubernetes.io/hostname: gpu-3
    topology.example.com/rack: b
    nvidia.com/gpu.product: NVIDIA-H100-80GB-HBM3
status:
  capacity: &resources {cpu: "96", memory: 1Ti, nvidia.com/gpu: "8", pods: "110"}
  allocatable: *resources
  conditions: [{type: Ready, status: "True"}]
---
apiVersion: v1
kind: Node
metadata:
  name: cpu-1
  labels:
    kubernetes.io/hostname: cpu-1
    topology.example.com/rack: b
status:
  capacity: &resources {cpu: "32", memory: 128Gi, pods: "110"}
  allocatable: *resources
  conditions: [{type: Ready, status: "True"}]
