# Parameter servers beside workers that each have two K80s.
#   muster simulate examples/gpus/cluster.yaml examples/gpus/k80-tfjob.yaml
apiVersion: muster.dev/v1
kind: ResourceClass
metadata: {name: k80}
spec:
  resourceName: nvidia.com/gpu.tesla.k80
  route: devicePlugin
  selector: {models: [Tesla K80]}
---
apiVersion: kubeflow.org/v1
kind: TFJob
metadata: {name: resnet}
spec:
  tfReplicaSpecs:
    PS:
      replicas: 2
      template:
        spec:
          schedulerName: muster
          containers:
            - name: tensorflow
              image: resnet
              resources: {requests: {cpu: "4", memory: 16Gi}}
    Worker:
      replicas: 4
      template:
        spec:
          schedulerName: muster
          containers:
            - name: tensorflow
              image: resnet
              resources:
                requests: {cpu: "8", memory: 32Gi}
                limits: {nvidia.com/gpu.tesla.k80: 2}
