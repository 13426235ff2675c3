# One server takes 10 GiB of a GPU, and four more take a quarter each, filling GPUs that are already in use.
#   muster simulate examples/gpus/cluster.yaml examples/gpus/shared-inference.yaml
apiVersion: v1
kind: Pod
metadata:
  name: rerank
  annotations: {muster.dev/gpu-memory: 10Gi}
spec:
  schedulerName: muster
  containers: [{name: server, image: rerank}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: embed}
spec:
  replicas: 4
  selector: {matchLabels: {app: embed}}
  template:
    metadata:
      labels: {app: embed}
      annotations: {muster.dev/gpu-fraction: "0.25"}
    spec:
      schedulerName: muster
      containers: [{name: server, image: embed}]
