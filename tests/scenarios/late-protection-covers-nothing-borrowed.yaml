kind: Scenario
description: Marking a running pod as not preemptible protects it only on capacity that is guaranteed to nobody, also after a restart.
anchors: [&mark {metadata: {annotations: {muster.dev/preemptible: "false"}}}]
steps:
  - nodes: {name: n1..2}
  - apply: {apiVersion: muster.dev/v1, kind: Queue, metadata: {name: owner}, spec: {guarantee: {nvidia.com/gpu: 8}}}
  - pods: {name: early late, gpus: 8}
  - expect: {bound: early late}
  - patch: {early: *mark}
  - expect: {bound: early late}
  - patch: {late: *mark}
  - expect: {bound: early late}
  - restart: scheduler
  - pods: {name: rightful, gpus: 8, queue: owner}
  - expect: {bound: rightful early, evicted: late}
