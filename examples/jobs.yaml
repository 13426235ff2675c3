# Gangs made of plain pods: a label names the gang and an annotation gives its size. For cluster.yaml.
#
# pretrain takes two whole nodes.
apiVersion: v1
kind: Pod
metadata:
  name: pretrain-0
  labels: {muster.dev/gang: pretrain}
  annotations: {muster.dev/min-members: "2"}
spec:
  schedulerName: muster
  containers:
    - name: main
      image: registry.k8s.io/pause:3.10
      resources:
        requests: {cpu: "32", memory: 128Gi}
        limits: {nvidia.com/gpu: "8"}
---
apiVersion: v1
kind: Pod
metadata:
  name: pretrain-1
  labels: {muster.dev/gang: pretrain}
  annotations: {muster.dev/min-members: "2"}
spec:
  schedulerName: muster
  containers:
    - name: main
      image: registry.k8s.io/pause:3.10
      resources:
        requests: {cpu: "32", memory: 128Gi}
        limits: {nvidia.com/gpu: "8"}
---
# finetune shares the third.
apiVersion: v1
kind: Pod
metadata:
  name: finetune-0
  labels: {muster.dev/gang: finetune}
  annotations: {muster.dev/min-members: "2"}
spec:
  schedulerName: muster
  containers:
    - name: main
      image: registry.k8s.io/pause:3.10
      resources:
        requests: {cpu: "8", memory: 32Gi}
        limits: {nvidia.com/gpu: "2"}
---
apiVersion: v1
kind: Pod
metadata:
  name: finetune-1
  labels: {muster.dev/gang: finetune}
  annotations: {muster.dev/min-members: "2"}
spec:
  schedulerName: muster
  containers:
    - name: main
      image: registry.k8s.io/pause:3.10
      resources:
        requests: {cpu: "8", memory: 32Gi}
        limits: {nvidia.com/gpu: "2"}
---
# One pod of sweep would fit, but not both, so it waits and takes nothing.
apiVersion: v1
kind: Pod
metadata:
  name: sweep-0
  labels: {muster.dev/gang: sweep}
  annotations: {muster.dev/min-members: "2"}
spec:
  schedulerName: muster
  containers:
    - name: main
      image: registry.k8s.io/pause:3.10
      resources:
        requests: {cpu: "16", memory: 64Gi}
        limits: {nvidia.com/gpu: "4"}
---
apiVersion: v1
kind: Pod
metadata:
  name: sweep-1
  labels: {muster.dev/gang: sweep}
  annotations: {muster.dev/min-members: "2"}
spec:
  schedulerName: muster
  containers:
    - name: main
      image: registry.k8s.io/pause:3.10
      resources:
        requests: {cpu: "16", memory: 64Gi}
        limits: {nvidia.com/gpu: "4"}
---
# A pod that needs no GPU stays off the GPU nodes.
apiVersion: v1
kind: Pod
metadata:
  name: tensorboard
spec:
  schedulerName: muster
  containers:
    - name: main
      image: registry.k8s.io/pause:3.10
      resources:
        requests: {cpu: "1", memory: 4Gi}
