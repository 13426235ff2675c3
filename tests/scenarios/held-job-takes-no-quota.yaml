kind: Scenario
description: A held gang takes no quota, and gives up the hold that it had.
settings: {holds: {starvationDelay: 1s}}
steps:
  - nodes: {name: n1}
  - apply: {apiVersion: muster.dev/v1, kind: Queue, metadata: {name: team}, spec: {limit: {nvidia.com/gpu: 8}}}
  - pods: {name: running, gpus: 4, queue: team, node: n1}
  - pods: {name: big-0..1, gpus: 4, gang: big, queue: team}
  - wait: 2s
  - patch: {big-0 running: {metadata: {annotations: {muster.dev/hold: user}}}}
  - pods: {name: small, gpus: 4, queue: team}
  - expect: {bound: running small, pending: {big-0..1: is held}, status: {Queue/team: {waitingGangs: 0}}}
