kind: Scenario
description: Traits come from labels, resources, links and the settings. An unknown one is named.
settings: {traits: {efa: {labels: [network=efa]}}}
steps:
  - nodes: {name: bare linked rdma}
  - nodes: {name: ssd, labels: {feature.node.kubernetes.io/storage-nonrotationaldisk: "true"}}
  - nodes: {name: efa, labels: {network: efa}}
  - patch: {Node/rdma: {status: {allocatable: {rdma/ib: "64"}, capacity: {rdma/ib: "64"}}}}
  - pods: {name: on-rdma, gpus: 1, annotations: {muster.dev/needs: infiniband}}
  - pods: {name: on-ssd, gpus: 8, annotations: {muster.dev/prefers: ssd}}
  - pods: {name: on-efa, gpus: 1, annotations: {muster.dev/needs: efa}}
  - pods: {name: settles, gpus: 1, annotations: {muster.dev/prefers: ssd}}
  - pods: {name: both, gpus: 1, annotations: {muster.dev/needs: "infiniband, ssd"}}
  - pods: {name: typo, gpus: 1, annotations: {muster.dev/needs: sdd}}
  - pods: {name: on-linked, gpus: 2, annotations: {muster.dev/needs: nvlink}}
  - expect:
      bound: {on-rdma: rdma, on-ssd: ssd, on-efa: efa, settles: []}
      pending: {both on-linked: lack a trait, typo: [unknown node trait "sdd", "efa, infiniband, nvlink, ssd"]}
  - apply:
      apiVersion: muster.dev/v1
      kind: GpuNode
      metadata: {name: linked}
      status: {gpus: [{uuid: GPU-0, health: Healthy, links: [{peer: GPU-1, nvlinks: 1}]}, {uuid: GPU-1, health: Healthy}]}
  - expect: {bound: {on-linked: linked}}
