kind: Scenario
description: A gang that has evicted keeps its place, though a queue with reserved quota has a gang in turn for its limit.
settings: {holds: {starvationDelay: 20s}}
steps:
  - nodes: {name: n1..2}
  - apply: {apiVersion: scheduling.volcano.sh/v1beta1, kind: Queue, metadata: {name: c}, spec: {guarantee: {resource: {nvidia.com/gpu: 4}}, capability: {nvidia.com/gpu: 8}}}
  - pods:
      - {name: running, gpus: 3, queue: c, node: n1, priority: 20}
      - {name: filler, gpus: 5, node: n1, priority: 20}
      - {name: victim, gpus: 8, node: n2, owned: true}
      - {name: starving, gpus: 8, queue: c}
  - wait: 30s
  - slowToStop: victim
  - pods: {name: urgent, gpus: 8, priority: 10}
  - expect: {evicted: victim}
  - wait: 5s
  - stop: victim
  - expect: {bound: urgent}
