kind: Scenario
description: A TrainJob starts whole, in the KAI queue that its own label names.
steps:
  - nodes: {name: n1..3}
  - apply:
      - {apiVersion: scheduling.run.ai/v2, kind: Queue, metadata: {name: team}, spec: {resources: {gpu: {quota: 8, limit: 16}}}}
      - apiVersion: trainer.kubeflow.org/v1alpha1
        kind: ClusterTrainingRuntime
        metadata: {name: torch}
        spec:
          mlPolicy: {numNodes: 1, torch: {}}
          template:
            spec:
              replicatedJobs:
                - name: node
                  template:
                    metadata: {labels: {trainer.kubeflow.org/trainjob-ancestor-step: trainer}}
                    spec: {template: {spec: {schedulerName: muster, containers: [{name: node, image: none}]}}}
      - apiVersion: trainer.kubeflow.org/v1alpha1
        kind: TrainJob
        metadata: {name: a, labels: {kai.scheduler/queue: team}}
        spec: {runtimeRef: {name: torch}, trainer: {numNodes: 3, resourcesPerNode: {limits: {nvidia.com/gpu: 8}}}}
  - expect: {pending: {a-node-0-0..2: [queue team]}}
  - patch: {Queue/team: {spec: {resources: {gpu: {limit: -1}}}}}
  - expect: {bound: a-node-0-0..2}
