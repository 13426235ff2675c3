kind: Scenario
description: XGBoost, Paddle and JAX jobs of three nodes each start whole, one after another, on four nodes.
anchors:
  - &pod {spec: {schedulerName: muster, restartPolicy: Never, containers: [{name: c, image: none, resources: {limits: {nvidia.com/gpu: 8}}}]}}
steps:
  - nodes: {name: n1..4}
  - apply: {apiVersion: kubeflow.org/v1, kind: JAXJob, metadata: {name: a}, spec: {jaxReplicaSpecs: {Worker: {replicas: 3, template: *pod}}}}
  - expect: {bound: a-worker-0..2}
  - apply: {apiVersion: kubeflow.org/v1, kind: PaddleJob, metadata: {name: b}, spec: {paddleReplicaSpecs: {Worker: {replicas: 3, template: *pod}}}}
  - expect: {pending: b-worker-0..2}
  - succeed: a-worker-0..2
  - expect: {bound: b-worker-0..2}
  - apply:
      apiVersion: kubeflow.org/v1
      kind: XGBoostJob
      metadata: {name: c}
      spec: {xgbReplicaSpecs: {Master: {template: *pod}, Worker: {replicas: 2, template: *pod}}}
  - expect: {pending: c-master-0 c-worker-0..1}
  - succeed: b-worker-0..2
  - expect: {bound: c-master-0 c-worker-0..1}
