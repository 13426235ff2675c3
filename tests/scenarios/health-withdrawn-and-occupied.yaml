kind: Scenario
description: Withdrawn and occupied bad GPUs add up, unless the occupied one may be the one that was withdrawn.
steps:
  - nodes: {name: n1, gpus: 3}
  - pods: {name: a, gpus: 1, node: n1, spec: {schedulerName: other}}
  - apply:
      apiVersion: muster.dev/v1
      kind: GpuNode
      metadata: {name: n1}
      status:
        gpus:
          - {uuid: GPU-0, health: Quarantined, cause: Xid, users: [default/a]}
          - {uuid: GPU-1, health: Quarantined, cause: Throttled}
          - {uuid: GPU-2}
          - {uuid: GPU-3}
  - wait: 1s
  - pods: {name: b, gpus: 1}
  - expect: {pending: {b: has a quarantined or cordoned GPU}}
  - patch:
      GpuNode/n1:
        status:
          gpus:
            - {uuid: GPU-0, health: Quarantined, cause: Throttled, users: [default/a]}
            - {uuid: GPU-1, health: Quarantined, cause: Xid}
            - {uuid: GPU-2}
            - {uuid: GPU-3}
  - expect: {bound: b}
