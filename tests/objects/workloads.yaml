# One of each workload, with the options that change its gang. Test rows refer to them by name.
apiVersion: kubeflow.org/v1
kind: TFJob
metadata: {name: tf}
spec:
  runPolicy: {schedulingPolicy: {minAvailable: 4}}
  tfReplicaSpecs:
    Worker: {replicas: 3, template: {spec: {containers: [{name: main, resources: {limits: {nvidia.com/gpu: 1}}}]}}}
    PS: {replicas: 2, template: {spec: {containers: [{name: main}]}}}
---
apiVersion: kubeflow.org/v1
kind: PyTorchJob
metadata: {name: elastic}
spec:
  elasticPolicy: {minReplicas: 2, maxReplicas: 8}
  pytorchReplicaSpecs:
    Master: {template: {spec: {containers: [{name: main}]}}}
    Worker: {replicas: 3, template: {spec: {containers: [{name: main}]}}}
---
apiVersion: kubeflow.org/v2beta1
kind: MPIJob
metadata: {name: mpi, namespace: ml}
spec:
  launcherCreationPolicy: WaitForWorkersReady
  mpiReplicaSpecs:
    Launcher: {template: {spec: {containers: [{name: main, resources: {requests: {cpu: 1}}}]}}}
    Worker: {replicas: 2, template: {spec: {containers: [{name: main}]}}}
---
apiVersion: jobset.x-k8s.io/v1alpha2
kind: JobSet
metadata: {name: ordered}
spec:
  startupPolicy: {startupPolicyOrder: InOrder}
  replicatedJobs:
    - {name: head, template: {spec: {template: {spec: {containers: [{name: main}]}}}}}
    - name: node
      replicas: 2
      template: {spec: {parallelism: 4, completions: 1, template: {spec: {containers: [{name: main}]}}}}
---
apiVersion: jobset.x-k8s.io/v1alpha2
kind: JobSet
metadata: {name: staged}
spec:
  replicatedJobs:
    - {name: fetch, template: {spec: {template: {spec: {containers: [{name: main}]}}}}}
    - name: node
      dependsOn: [{name: fetch, status: Complete}]
      template: {spec: {parallelism: 2, template: {spec: {containers: [{name: main}]}}}}
---
apiVersion: jobset.x-k8s.io/v1alpha2
kind: JobSet
metadata: {name: sliced, annotations: {alpha.jobset.sigs.k8s.io/exclusive-topology: rack}}
spec:
  replicatedJobs:
    - {name: node, replicas: 2, template: {spec: {parallelism: 2, template: {spec: {containers: [{name: main}]}}}}}
---
apiVersion: leaderworkerset.x-k8s.io/v1
kind: LeaderWorkerSet
metadata: {name: ready}
spec:
  replicas: 2
  startupPolicy: LeaderReady
  leaderWorkerTemplate:
    size: 2
    leaderTemplate: {spec: {containers: [{name: main}]}}
    workerTemplate:
      spec:
        containers: [{name: main, resources: {limits: {nvidia.com/gpu: 8}}}]
        volumes: [{name: scratch, ephemeral: {}}]
---
apiVersion: leaderworkerset.x-k8s.io/v1
kind: LeaderWorkerSet
metadata: {name: racked, annotations: {leaderworkerset.sigs.k8s.io/exclusive-topology: rack}}
spec:
  leaderWorkerTemplate:
    size: 3
    subGroupPolicy: {subGroupSize: 2}
    workerTemplate: {spec: {containers: [{name: main}]}}
---
apiVersion: ray.io/v1
kind: RayCluster
metadata: {name: ray}
spec:
  enableInTreeAutoscaling: true
  headGroupSpec: {template: {spec: {containers: [{name: main}]}}}
  workerGroupSpecs:
    - groupName: gpu
      replicas: 5
      minReplicas: 1
      maxReplicas: 2
      numOfHosts: 2
      template: {spec: {containers: [{name: main}]}}
---
apiVersion: sparkoperator.k8s.io/v1beta2
kind: SparkApplication
metadata: {name: etl}
spec:
  type: Python
  driver: {cores: 1, memory: 512m}
  executor: {instances: 2, cores: 4, memory: 10g, gpu: {name: nvidia.com/gpu, quantity: 1}, nodeSelector: {pool: a}}
---
apiVersion: batch.volcano.sh/v1alpha1
kind: Job
metadata: {name: vc}
spec:
  tasks:
    - {name: head, replicas: 1, dependsOn: {name: [node]}, template: {spec: {containers: [{name: main}]}}}
    - {name: node, replicas: 2, partitionPolicy: {partitionSize: 2}, template: {spec: {containers: [{name: main}]}}}
---
apiVersion: batch/v1
kind: Job
metadata: {name: job}
spec: {parallelism: 3, completions: 2, completionMode: Indexed, template: {spec: {containers: [{name: main}]}}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec: {replicas: 2, template: {metadata: {labels: {app: web}}, spec: {containers: [{name: main}]}}}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db}
spec:
  replicas: 2
  volumeClaimTemplates: [{metadata: {name: data}}]
  template: {spec: {containers: [{name: main}]}}
---
apiVersion: kubeflow.org/v1
kind: XGBoostJob
metadata: {name: boost}
spec:
  xgbReplicaSpecs:
    Master: {template: {spec: {containers: [{name: main}]}}}
    Worker: {replicas: 2, template: {spec: {containers: [{name: main}]}}}
---
apiVersion: kubeflow.org/v1
kind: PaddleJob
metadata: {name: paddle}
spec:
  elasticPolicy: {minReplicas: 2}
  paddleReplicaSpecs:
    Worker: {replicas: 3, template: {spec: {containers: [{name: main}]}}}
---
apiVersion: kubeflow.org/v1
kind: JAXJob
metadata: {name: jax}
spec:
  jaxReplicaSpecs:
    Worker: {replicas: 2, template: {spec: {containers: [{name: main}]}}}
---
apiVersion: kubeflow.org/v1
kind: MPIJob
metadata: {name: mpi1}
spec:
  mpiReplicaSpecs:
    Launcher: {template: {spec: {containers: [{name: main}]}}}
    Worker: {replicas: 2, template: {spec: {containers: [{name: main}]}}}
---
apiVersion: leaderworkerset.x-k8s.io/v1
kind: LeaderWorkerSet
metadata: {name: halves, annotations: {leaderworkerset.sigs.k8s.io/subgroup-exclusive-topology: rack}}
spec:
  startupPolicy: LeaderReady
  leaderWorkerTemplate:
    size: 4
    subGroupPolicy: {subGroupSize: 2}
    workerTemplate: {spec: {containers: [{name: main}]}}
---
apiVersion: ray.io/v1
kind: RayCluster
metadata: {name: tpu}
spec:
  enableInTreeAutoscaling: true
  headGroupSpec: {template: {spec: {containers: [{name: main}]}}}
  workerGroupSpecs:
    - {groupName: slice, replicas: 2, minReplicas: 1, numOfHosts: 2, template: {spec: {containers: [{name: main}]}}}
---
apiVersion: batch.volcano.sh/v1alpha1
kind: Job
metadata: {name: parts}
spec:
  tasks:
    - {name: node, replicas: 6, partitionPolicy: {partitionSize: 2, minPartitions: 2}, template: {spec: {containers: [{name: main}]}}}
---
apiVersion: batch/v1
kind: Job
metadata: {name: labelled, labels: {muster.dev/gang: g}}
spec: {parallelism: 2, template: {spec: {containers: [{name: main}]}}}
---
apiVersion: ray.io/v1
kind: RayJob
metadata: {name: rayjob, labels: {muster.dev/queue: q}}
spec:
  rayClusterSpec:
    headGroupSpec: {template: {spec: {containers: [{name: main}]}}}
---
apiVersion: ray.io/v1
kind: RayService
metadata: {name: rayservice}
spec:
  rayClusterConfig:
    headGroupSpec: {template: {spec: {containers: [{name: main}]}}}
---
apiVersion: disaggregatedset.x-k8s.io/v1
kind: DisaggregatedSet
metadata: {name: serve}
spec:
  slices: 2
  placementPolicy: {type: ExclusiveTopology, topology: rack}
  roles:
    - {name: prefill, spec: {replicas: 2, leaderWorkerTemplate: {size: 2, workerTemplate: {spec: {containers: [{name: main}]}}}}}
    - {name: decode, spec: {leaderWorkerTemplate: {workerTemplate: {spec: {containers: [{name: main}]}}}}}
---
apiVersion: trainer.kubeflow.org/v1alpha1
kind: ClusterTrainingRuntime
metadata: {name: launched}
spec:
  mlPolicy: {numNodes: 1, mpi: {runLauncherAsNode: true}}
  template:
    spec:
      replicatedJobs:
        - {name: node, template: {spec: {template: {spec: {containers: [{name: node}]}}}}}
        - name: launcher
          dependsOn: [{name: node, status: Ready}]
          template:
            metadata: {labels: {trainer.kubeflow.org/trainjob-ancestor-step: trainer}}
            spec: {template: {spec: {containers: [{name: node, resources: {limits: {cpu: 1}}}]}}}
---
apiVersion: trainer.kubeflow.org/v1alpha1
kind: TrainJob
metadata: {name: train}
spec:
  runtimeRef: {name: launched}
  trainer: {numNodes: 3, resourcesPerNode: {limits: {nvidia.com/gpu: 8}}}
  runtimePatches:
    - trainingRuntimeSpec:
        template:
          spec:
            replicatedJobs: [{name: launcher, template: {spec: {template: {spec: {nodeSelector: {pool: a}}}}}}]
---
apiVersion: scheduling.run.ai/v2
kind: Queue
metadata: {name: team}
spec:
  parentQueue: department
  priority: 110
  resources:
    gpu: {quota: 2.5, limit: 7.5, overQuotaWeight: 3}
    cpu: {quota: -1, limit: 4000}
    memory: {quota: 1000, limit: -1}
