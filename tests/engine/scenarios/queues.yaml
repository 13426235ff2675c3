kind: Scenario
description: Elastic gangs of two queues share evenly.
steps:
  - nodes: {name: n1..2}
  - apply: {apiVersion: muster.dev/v1, kind: Queue, metadata: {name: a b}, spec: {}}
  - pods:
      - {name: a-0..15, gpus: 1, queue: a, gang: a, min: 1}
      - {name: b-0..15, gpus: 1, queue: b, gang: b, min: 1}
  - expect: {count: {a-*: {bound: 8}, b-*: {bound: 8}}}
---
kind: Scenario
description: Elastic members reclaim the guarantee together, no more than it, and keep their place across a restart.
steps:
  - nodes: {name: n1}
  - apply: {apiVersion: muster.dev/v1, kind: Queue, metadata: {name: a}, spec: {guarantee: {nvidia.com/gpu: 6}}}
  - pods: {name: b-0..7, gpus: 1, node: n1, owned: true}
  - pods: {name: a-0, gpus: 1, queue: a, gang: a, min: 1}
  - expect: {bound: a-0}
  - slowToStop: b-0..7
  - pods: {name: a-1..7, gpus: 1, queue: a, gang: a, min: 1, priority: 9}
  - expect: {count: {b-*: {evicted: 6}}, nominated: {a-1..5: n1}}
  - {restart: scheduler, wait: 2s}
  - stop: b-0..7
  - wait: 2h
  - expect: {count: {a-*: {bound: 6}, b-*: {evicted: 6}}}
---
kind: Scenario
description: Elastic members reclaim what there is, if that is less than the guarantee.
steps:
  - nodes: {name: n1}
  - apply: {apiVersion: muster.dev/v1, kind: Queue, metadata: {name: a}, spec: {guarantee: {nvidia.com/gpu: 8}}}
  - pods: {name: fixed, gpus: 4, node: n1, annotations: {muster.dev/preemptible: "false"}}
  - pods: {name: b-0..3, gpus: 1, node: n1}
  - pods: {name: a-0..7, gpus: 1, queue: a, gang: a, min: 1}
  - wait: 10s
  - expect: {count: {a-*: {bound: 4}}, evicted: b-0..3}
---
kind: Scenario
description: CPU beyond a guarantee does not expose GPU work that is within it.
steps:
  - nodes: {name: n1}
  - apply: {apiVersion: muster.dev/v1, kind: Queue, metadata: {name: a}, spec: {guarantee: {nvidia.com/gpu: 4, cpu: 8}}}
  - apply: {apiVersion: muster.dev/v1, kind: Queue, metadata: {name: b}, spec: {guarantee: {nvidia.com/gpu: 4}}}
  - pods: [{name: a, gpus: 4, cpu: 9, queue: a, node: n1}, {name: c, gpus: 4, priority: 1, node: n1}]
  - pods: {name: b, gpus: 4, queue: b}
  - expect: {evicted: c}
---
kind: Scenario
description: CPU beyond a guarantee does not stop GPUs from being reclaimed.
steps:
  - nodes: {name: n1}
  - apply: {apiVersion: muster.dev/v1, kind: Queue, metadata: {name: a}, spec: {guarantee: {nvidia.com/gpu: 8, cpu: 8}}}
  - pods: {name: c, gpus: 8, node: n1}
  - pods: {name: a, gpus: 8, cpu: 9, queue: a}
  - expect: {evicted: c}
---
kind: Scenario
description: A queue reclaims from other branches although its siblings have taken its parent over its guarantee.
steps:
  - nodes: {name: n1}
  - apply: {apiVersion: muster.dev/v1, kind: Queue, metadata: {name: p}, spec: {}}
  - apply: {apiVersion: muster.dev/v1, kind: Queue, metadata: {name: a}, spec: {parent: p, guarantee: {nvidia.com/gpu: 8}}}
  - apply: {apiVersion: muster.dev/v1, kind: Queue, metadata: {name: sibling}, spec: {parent: p}}
  - pods: [{name: near, gpus: 4, queue: sibling, node: n1}, {name: far, gpus: 4, node: n1}]
  - pods: {name: big, gpus: 8, queue: a}
  - expect: {bound: big, evicted: near far}
---
kind: Scenario
description: It does so only if those siblings cannot give it enough.
steps:
  - nodes: {name: n1..2}
  - apply: {apiVersion: muster.dev/v1, kind: Queue, metadata: {name: p}, spec: {}}
  - apply: {apiVersion: muster.dev/v1, kind: Queue, metadata: {name: a}, spec: {parent: p, guarantee: {nvidia.com/gpu: 8}}}
  - apply: {apiVersion: muster.dev/v1, kind: Queue, metadata: {name: sibling}, spec: {parent: p}}
  - pods: [{name: near, gpus: 8, queue: sibling, priority: 5, node: n1}, {name: far, gpus: 8, node: n2}]
  - pods: {name: big, gpus: 8, queue: a}
  - expect: {bound: big, evicted: near}
---
kind: Scenario
description: A bad edit and a restart evict nothing from a sibling.
steps:
  - nodes: {name: n1}
  - apply: {apiVersion: muster.dev/v1, kind: Queue, metadata: {name: p}, spec: {guarantee: {nvidia.com/gpu: 8}}}
  - apply: {apiVersion: muster.dev/v1, kind: Queue, metadata: {name: a b}, spec: {parent: p, guarantee: {nvidia.com/gpu: 4}}}
  - pods: [{name: a-0..3, gpus: 1, queue: a}, {name: b-0..3, gpus: 1, queue: b}]
  - expect: {bound: a-0..3 b-0..3}
  - patch: {Queue/a: {spec: {guarantee: {nvidia.com/gpu: 8}}}}
  - pods: {name: a-4..7, gpus: 1, queue: a}
  - {wait: 5s, restart: scheduler}
  - expect: {evicted: []}
---
kind: Scenario
description: What is reserved is not lent because a node is cordoned.
steps:
  - nodes: {name: n1..2}
  - apply: {apiVersion: muster.dev/v1, kind: Queue, metadata: {name: a}, spec: {reserved: {nvidia.com/gpu: 8}}}
  - cordon: n2
  - pods: {name: other, gpus: 8}
  - expect: {pending: {other: 8 on nodes out of service}}
  - uncordon: n2
  - expect: {bound: other}
---
kind: Scenario
description: A guarantee above an ancestor's guarantee or limit gets a condition.
steps:
  - apply: {apiVersion: muster.dev/v1, kind: Queue, metadata: {name: top}, spec: {guarantee: {nvidia.com/gpu: 8}}}
  - apply: {apiVersion: muster.dev/v1, kind: Queue, metadata: {name: mid}, spec: {parent: top}}
  - apply: {apiVersion: muster.dev/v1, kind: Queue, metadata: {name: leaf}, spec: {parent: mid, guarantee: {nvidia.com/gpu: 64}}}
  - apply: {apiVersion: muster.dev/v1, kind: Queue, metadata: {name: capped}, spec: {limit: {nvidia.com/gpu: 8}}}
  - apply: {apiVersion: muster.dev/v1, kind: Queue, metadata: {name: child}, spec: {parent: capped, guarantee: {nvidia.com/gpu: 64}}}
  - expect: {status: {Queue/leaf: {message: ancestor "top" has 8 left}, Queue/child: {message: limit of 8}}}
---
kind: Scenario
description: An ElasticQuota with no min anywhere has nothing to borrow.
steps:
  - nodes: {name: n1}
  - apply:
      apiVersion: scheduling.x-k8s.io/v1alpha1
      kind: ElasticQuota
      metadata: {name: q}
      spec: {max: {nvidia.com/gpu: 8}}
  - pods: {name: a, gpus: 8}
  - expect: {pending: {a: limit of 0}}
---
kind: Scenario
description: GPUs that terminating pods will leave on a cordoned node are no reason to evict for reserved quota.
steps:
  - nodes: {name: open closed, gpus: 4}
  - apply: {apiVersion: muster.dev/v1, kind: Queue, metadata: {name: owed}, spec: {reserved: {nvidia.com/gpu: 2}}}
  - pods: {name: going, gpus: 4, node: closed}
  - pods: {name: low, gpus: 2, node: open}
  - cordon: closed
  - slowToStop: going
  - delete: going
  - pods: {name: urgent, gpus: 3, priority: 10}
  - expect: {pending: urgent, bound: low, evicted: []}
