kind: Scenario
description: A PodGroup's share reaches its pods. None starts without its GPU, or with one that it named itself.
anchors:
  - &reads-annotation
    containers:
      - name: main
        image: none
        env:
          - {name: NVIDIA_VISIBLE_DEVICES, valueFrom: {fieldRef: {fieldPath: "metadata.annotations['muster.dev/gpus']"}}}
steps:
  - nodes: {name: n1, gpus: 0, labels: {muster.dev/gpu-route: direct}}
  - apply:
      apiVersion: muster.dev/v1
      kind: GpuNode
      metadata: {name: n1}
      status:
        gpus:
          - {uuid: GPU-0, model: T4, memory: 16Gi, health: Healthy}
          - {uuid: GPU-1, model: T4, memory: 16Gi, health: Healthy}
  - pods: {name: early, labels: {scheduling.x-k8s.io/pod-group: serve}}
  - apply:
      apiVersion: scheduling.x-k8s.io/v1alpha1
      kind: PodGroup
      metadata: {name: serve, annotations: {muster.dev/gpu-fraction: "0.5"}}
      spec: {minMember: 1}
  - pods: {name: timely-0..1, labels: {scheduling.x-k8s.io/pod-group: serve}}
  - expect: {gpus: {timely-0..1: GPU-0}, pending: {early: missed Muster's admission webhook}}

  - pods: {name: forger, spec: *reads-annotation}
  - pods: {name: squatter, spec: {schedulingGates: [{name: wait}]}}
  - pods: {name: greedy, annotations: {muster.dev/gpu-fraction: "0.1"}, spec: {schedulingGates: [{name: wait}]}}
  - patch: {forger squatter greedy: {metadata: {annotations: {muster.dev/gpus: "GPU-0,GPU-1"}}}}
  - patch: {squatter greedy: {spec: {schedulingGates: null}}}
  - expect: {pending: {forger: asks for no GPU}, gpus: {greedy: GPU-1, squatter: []}}
