# A launcher and its workers in one rack, on nodes with InfiniBand.
#   muster simulate examples/gpus/cluster.yaml examples/gpus/rack-mpijob.yaml
apiVersion: kubeflow.org/v2beta1
kind: MPIJob
metadata:
  name: allreduce
  annotations:
    muster.dev/topology-required: topology.kubernetes.io/rack
    muster.dev/needs: infiniband
spec:
  slotsPerWorker: 4
  mpiReplicaSpecs:
    Launcher:
      replicas: 1
      template:
        spec:
          schedulerName: muster
          containers:
            - name: launcher
              image: allreduce
              resources: {requests: {cpu: "1"}}
    Worker:
      replicas: 2
      template:
        spec:
          schedulerName: muster
          containers:
            - name: worker
              image: allreduce
              resources: {limits: {cpu: "16", nvidia.com/gpu: 4}}
