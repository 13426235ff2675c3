kind: Scenario
description: The first pod of a labelled StatefulSet starts only once those that follow it have a place.
steps:
  - nodes: {name: n1..2}
  - apply:
      apiVersion: apps/v1
      kind: StatefulSet
      metadata: {name: db}
      spec:
        replicas: 3
        selector: {matchLabels: {muster.dev/gang: db}}
        template:
          metadata: {labels: {muster.dev/gang: db}}
          spec: {schedulerName: muster, containers: [{name: c, image: none, resources: {limits: {nvidia.com/gpu: 8}}}]}
  - expect: {pending: db-0}
  - nodes: {name: n3}
  - expect: {bound: db-0..2}
