kind: Scenario
description: Jobs that depend on another's readiness have their places held.
anchors:
  - &pod
    spec:
      schedulerName: muster
      containers: [{name: main, image: none, resources: {limits: {nvidia.com/gpu: 8}}}]
steps:
  - nodes: {name: n1..3}
  - slowToStart: js-head-0-0
  - apply:
      apiVersion: jobset.x-k8s.io/v1alpha2
      kind: JobSet
      metadata: {name: js}
      spec:
        replicatedJobs:
          - {name: head, template: {spec: {template: *pod}}}
          - name: workers
            dependsOn: [{name: head, status: Ready}]
            template: {spec: {parallelism: 2, completions: 2, template: *pod}}
  - expect: {bound: js-head-0-0, absent: js-workers-0-0..1}
  - pods: {name: other, gpus: 1}
  - expect: {pending: other}
  - restart: scheduler
  - expect: {pending: other}
  - ready: js-head-0-0
  - expect: {bound: js-head-0-0 js-workers-0-0..1, neverBound: other, evicted: []}
