kind: Scenario
description: Koordinator's quotas take the namespaces that they list, and their parent's max holds over them.
steps:
  - nodes: {name: n1..2}
  - apply:
      - apiVersion: scheduling.sigs.k8s.io/v1alpha1
        kind: ElasticQuota
        metadata: {name: org, namespace: quotas, labels: {quota.scheduling.koordinator.sh/is-parent: "true"}}
        spec: {min: {nvidia.com/gpu: 6}, max: {nvidia.com/gpu: 6}}
      - apiVersion: scheduling.sigs.k8s.io/v1alpha1
        kind: ElasticQuota
        metadata:
          name: listed
          namespace: quotas
          labels: {quota.scheduling.koordinator.sh/parent: org}
          annotations: {quota.scheduling.koordinator.sh/namespaces: '["default"]'}
        spec: {min: {nvidia.com/gpu: 4}, max: {nvidia.com/gpu: 4}}
      - apiVersion: scheduling.sigs.k8s.io/v1alpha1
        kind: ElasticQuota
        metadata: {name: named, namespace: quotas, labels: {quota.scheduling.koordinator.sh/parent: org}}
        spec: {min: {nvidia.com/gpu: 2}, max: {nvidia.com/gpu: 8}}
      - {apiVersion: scheduling.sigs.k8s.io/v1alpha1, kind: ElasticQuota, metadata: {name: other, namespace: quotas}, spec: {min: {nvidia.com/gpu: 8}}}
  - pods: {name: a-0..1, gpus: 4}
  - expect: {bound: a-0, pending: {a-1: queue quotas/listed}}
  - pods: {name: b, gpus: 4, labels: {quota.scheduling.koordinator.sh/name: named}}
  - expect: {pending: {b: queue quotas/org}}
