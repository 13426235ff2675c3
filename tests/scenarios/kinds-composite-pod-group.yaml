kind: Scenario
description: The PodGroups under a CompositePodGroup start together.
simulatorOnly: needs Kubernetes 1.37
steps:
  - nodes: {name: n1..3}
  - apply:
      - {apiVersion: scheduling.k8s.io/v1alpha3, kind: CompositePodGroup, metadata: {name: serve}, spec: {schedulingPolicy: {gang: {minGroupCount: 2}}}}
      - apiVersion: scheduling.k8s.io/v1alpha3
        kind: PodGroup
        metadata: {name: prefill decode}
        spec: {parentCompositePodGroupName: serve, schedulingPolicy: {gang: {minCount: 2}}}
  - pods:
      - {name: p-0..1, gpus: 8, spec: {schedulingGroup: {podGroupName: prefill}}}
      - {name: d-0..1, gpus: 8, spec: {schedulingGroup: {podGroupName: decode}}}
  - expect: {pending: p-0..1 d-0..1}
  - nodes: {name: n4}
  - expect: {bound: p-0..1 d-0..1}
