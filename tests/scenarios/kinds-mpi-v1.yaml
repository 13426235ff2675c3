kind: Scenario
description: The training operator's MPIJob waits whole, with its launcher.
simulatorOnly: a cluster serves one version of MPIJob, and the tests' serves v2beta1
steps:
  - nodes: {name: n1}
  - apply:
      apiVersion: kubeflow.org/v1
      kind: MPIJob
      metadata: {name: mpi}
      spec:
        mpiReplicaSpecs:
          Launcher: {template: {spec: {schedulerName: muster, containers: [{name: c, image: none}]}}}
          Worker: {replicas: 2, template: {spec: {schedulerName: muster, restartPolicy: Never, containers: [{name: c, image: none, resources: {limits: {nvidia.com/gpu: 8}}}]}}}
  - expect: {pending: mpi-launcher mpi-worker-0..1}
  - nodes: {name: n2}
  - expect: {bound: mpi-launcher mpi-worker-0..1}
