kind: Scenario
description: A kind that the config file describes starts whole, with places held for its late role.
simulatorOnly: its CRD is not installed
settings:
  kinds:
    - apiVersion: example.com/v1
      kind: RLJob
      plural: rljobs
      roleLabel: example.com/role
      roles:
        - {name: learner, template: spec.learner, essential: true}
        - {name: actor, replicas: spec.actors.count, template: spec.actors.template, late: true}
anchors:
  - &pod {spec: {schedulerName: muster, restartPolicy: Never, containers: [{name: c, image: none, resources: {limits: {nvidia.com/gpu: 8}}}]}}
steps:
  - nodes: {name: n1..2}
  - apply: {apiVersion: example.com/v1, kind: RLJob, metadata: {name: rl}, spec: {learner: *pod, actors: {count: 2, template: *pod}}}
  - expect: {pending: rl-learner-0, absent: rl-actor-0..1}
  - nodes: {name: n3}
  - expect: {bound: rl-learner-0 rl-actor-0..1}
