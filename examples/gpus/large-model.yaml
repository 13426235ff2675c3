# A model that needs more than 8 GB gets the one GPU of the mixed node that has it.
#   muster simulate examples/gpus/cluster.yaml examples/gpus/large-model.yaml
apiVersion: muster.dev/v1
kind: ResourceClass
metadata: {name: large}
spec:
  resourceName: nvidia.com/gpu.large
  route: direct
  selector: {minMemory: 9Gi}
---
apiVersion: v1
kind: Pod
metadata: {name: translate}
spec:
  schedulerName: muster
  containers:
    - name: model
      image: translate
      resources:
        limits: {nvidia.com/gpu.large: 1}
