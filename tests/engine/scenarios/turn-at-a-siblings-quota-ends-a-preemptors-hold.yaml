kind: Scenario
description: A starving gang's turn at its own queue's limit does not take the parent's quota from a gang that has evicted.
settings: {holds: {starvationDelay: 20s}}
steps:
  - nodes: {name: n1}
  - apply:
      - {apiVersion: muster.dev/v1, kind: Queue, metadata: {name: all}, spec: {limit: {nvidia.com/gpu: 12}}}
      - {apiVersion: muster.dev/v1, kind: Queue, metadata: {name: a}, spec: {parent: all, guarantee: {nvidia.com/gpu: 4}}}
      - {apiVersion: muster.dev/v1, kind: Queue, metadata: {name: c}, spec: {parent: all, guarantee: {nvidia.com/gpu: 8}, limit: {nvidia.com/gpu: 8}, reclaimable: false}}
  - pods:
      - {name: running, gpus: 4, queue: c, node: n1, annotations: {muster.dev/preemptible: "false"}}
      - {name: victim, gpus: 4, node: n1, owned: true}
      - {name: starving, gpus: 8, queue: c, priority: 1}
  - slowToStop: victim
  - pods: {name: owed, gpus: 4, queue: a}
  - expect: {evicted: victim}
  - wait: 30s
  - stop: victim
  - expect: {bound: owed}
