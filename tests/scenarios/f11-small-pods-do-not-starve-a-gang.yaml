kind: Scenario
description: A stream of small pods does not starve a large gang.
settings: {holds: {starvationDelay: 0s}}
steps:
  - nodes: {name: n1}
  - pods: {name: old-0..7, gpus: 1, node: n1}
  - pods: {name: g-0..1, gpus: 4, gang: g}
  - expect: {pending: g-0..1}
  - {pods: {name: new-0, gpus: 1}, succeed: old-0, wait: 1s}
  - {pods: {name: new-1, gpus: 1}, succeed: old-1, wait: 1s}
  - {pods: {name: new-2, gpus: 1}, succeed: old-2, wait: 1s}
  - {pods: {name: new-3, gpus: 1}, succeed: old-3, wait: 1s}
  - {pods: {name: new-4, gpus: 1}, succeed: old-4, wait: 1s}
  - {pods: {name: new-5, gpus: 1}, succeed: old-5, wait: 1s}
  - {pods: {name: new-6, gpus: 1}, succeed: old-6, wait: 1s}
  - expect: {pending: g-0..1 new-0..6}
  - succeed: old-7
  - expect: {bound: g-0..1, neverBound: new-0..6, evicted: []}
