kind: Scenario
description: Two starving gangs do not split the nodes that come free; the first in line takes them.
simulatorOnly: it takes minutes
settings: {holds: {starvationDelay: 1m, starvationPercent: 100}}
steps:
  - nodes: {name: n1..4}
  - pods: {name: old-1..4, gpus: 8, node: n1..4}
  - pods: {name: first-0..1, gpus: 8, gang: first}
  - wait: 10s
  - pods: {name: second-0..1, gpus: 8, gang: second}
  - {wait: 2m, succeed: old-1 old-4}
  - wait: 1m
  - expect: {bound: {first-0..1: n1 n4}, pending: second-0..1}
  - pods: {name: small, gpus: 1}
  - {succeed: old-2, wait: 10s}
  - expect: {pending: small}
  - succeed: old-3
  - expect: {bound: second-0..1}
