kind: Scenario
description: A member whose volume only one pod may use gets its kept place back.
anchors:
  - &disk {volumes: [{name: disk, persistentVolumeClaim: {claimName: disk}}]}
steps:
  - nodes: {name: n1..2}
  - apply:
      - apiVersion: v1
        kind: PersistentVolume
        metadata: {name: disk}
        spec:
          capacity: {storage: 1Gi}
          accessModes: [ReadWriteOncePod]
          csi: {driver: disk.example.com, volumeHandle: disk}
          claimRef: {namespace: default, name: disk}
          nodeAffinity:
            required: {nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/hostname, operator: In, values: [n2]}]}]}
      - apiVersion: v1
        kind: PersistentVolumeClaim
        metadata: {name: disk, annotations: {pv.kubernetes.io/bind-completed: "yes"}}
        spec: {volumeName: disk, accessModes: [ReadWriteOncePod], resources: {requests: {storage: 1Gi}}}
        status: {phase: Bound}
  - pods: [{name: a-0, gpus: 8, gang: a, min: 2, owned: true}, {name: a-1, gpus: 8, gang: a, min: 2, owned: true, spec: *disk}]
  - expect: {bound: {a-0: n1, a-1: n2}}
  - pods: {name: rival, gpus: 8}
  - delete: a-1
  - expect: {absent: a-1, pending: {rival: held}}
  - pods: {name: a-2, gpus: 8, gang: a, min: 2, owned: true, spec: *disk}
  - expect: {bound: {a-2: n2}, neverBound: rival}
