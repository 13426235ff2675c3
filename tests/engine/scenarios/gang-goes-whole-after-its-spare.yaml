kind: Scenario
description: A gang of another queue can be preempted whole after its spare member has been counted as a victim.
steps:
  - nodes: {name: n1, gpus: 4}
  - apply: {apiVersion: muster.dev/v1, kind: Queue, metadata: {name: team}, spec: {}}
  - pods: {name: w-0..3, gpus: 1, gang: job, min: 3, queue: team}
  - expect: {bound: w-0..3}
  - pods: {name: urgent, gpus: 4, priority: 100}
  - expect: {bound: urgent, evicted: w-0..3}
