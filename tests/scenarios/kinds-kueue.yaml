kind: Scenario
description: A Kueue pod group, and a Job that Kueue admitted, bind whole or not at all.
steps:
  - nodes: {name: n1..2}
  - pods: {name: g-0..2, gpus: 8, labels: {kueue.x-k8s.io/pod-group-name: g}, annotations: {kueue.x-k8s.io/pod-group-total-count: "3"}}
  - expect: {pending: g-0..2}
  - nodes: {name: n3..5}
  - expect: {bound: g-0..2}
  - apply:
      apiVersion: batch/v1
      kind: Job
      metadata: {name: job}
      spec:
        parallelism: 3
        template:
          metadata: {labels: {kueue.x-k8s.io/podset: main}}
          spec: {schedulerName: muster, restartPolicy: Never, containers: [{name: c, image: none, resources: {limits: {nvidia.com/gpu: 8}}}]}
  - expect: {pending: job-0..2}
  - nodes: {name: n6}
  - expect: {bound: job-0..2}
