kind: Scenario
description: Each Job of an exclusive JobSet goes to a pool of its own that holds all its pods.
steps:
  - nodes: [{name: a1..2, labels: {pool: a}}, {name: b1, labels: {pool: b}}, {name: c1..2, labels: {pool: c}}]
  - apply:
      apiVersion: jobset.x-k8s.io/v1alpha2
      kind: JobSet
      metadata: {name: js, annotations: {alpha.jobset.sigs.k8s.io/exclusive-topology: pool}}
      spec: {replicatedJobs: [{name: s, replicas: 2, template: {spec: {parallelism: 2, completions: 2, template: {spec: {schedulerName: muster, restartPolicy: Never, containers: [{name: c, image: none, resources: {limits: {nvidia.com/gpu: 8}}}]}}}}}]}
  - expect: {bound: {js-s-0-0..1 js-s-1-0..1: a1..2 c1..2}}
