kind: Scenario
description: Pods of an unknown operator that look like a job are placed one by one, and one event says so.
steps:
  - nodes: {name: n1}
  - apply:
      apiVersion: v1
      kind: Pod
      metadata:
        name: worker-0..2
        ownerReferences: [{apiVersion: example.com/v1, kind: FancyJob, name: fancy, uid: fancy-1, controller: true}]
      spec: {schedulerName: muster, restartPolicy: Never, containers: [{name: main, image: none, resources: {limits: {nvidia.com/gpu: 4}}}]}
  - expect: {count: {worker-0..2: {bound: 2}}, events: {worker-0: {reason: PlacedOneByOne, count: 1}, worker-1..2: {reason: PlacedOneByOne, count: 0}}}
