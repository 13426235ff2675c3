kind: Scenario
description: A pod that its controller makes again after its queue's maxRuntime waits, also after a restart.
steps:
  - nodes: {name: n1}
  - apply: {apiVersion: muster.dev/v1, kind: Queue, metadata: {name: default}, spec: {maxRuntime: 6s}}
  - apply:
      apiVersion: apps/v1
      kind: StatefulSet
      metadata: {name: s}
      spec:
        selector: {matchLabels: {app: s}}
        template:
          metadata: {labels: {app: s}}
          spec: {schedulerName: muster, containers: [{name: c, image: none}]}
  - expect: {bound: s-0}
  - wait: 6s
  - expect: {evicted: s-0, pending: {s-0: 6s}}
  - {wait: 1s, restart: scheduler}
  - wait: 2s
  - expect: {pending: {s-0: 6s}}
