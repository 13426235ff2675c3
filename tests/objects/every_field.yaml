# Between them these have every field of src/objects/core/schemas.cc, in a form that a real API server accepts.
apiVersion: v1
kind: Node
metadata:
  name: n1
  labels: {zone: a, empty: ''}
  ownerReferences: [{apiVersion: example.com/v1, kind: Machine, name: m, uid: m}]
spec: {unschedulable: true, taints: [{key: k, value: v, effect: NoSchedule}, {key: bare, effect: NoExecute}]}
status:
  capacity: {cpu: 8, memory: 64Gi, nvidia.com/gpu: 8}
  allocatable: {cpu: 7500m, memory: 60Gi, nvidia.com/gpu: 8}
  declaredFeatures: [RestartAllContainersOnContainerExits]
  conditions: [{type: GpuQuarantined, status: 'False', lastHeartbeatTime: '2030-01-31T09:00:00Z'}]
---
apiVersion: v1
kind: Pod
metadata:
  name: waiting
  generateName: wait
  labels: {muster.dev/gang: g, app: train, shard: '1'}
  annotations: {muster.dev/min-members: '2', note: "quotes \" slashes \\ lines \n\t and é 日本 🙂", empty: ''}
  ownerReferences:
  - {apiVersion: v1, kind: ConfigMap, name: other, uid: o, controller: false}
  - {apiVersion: batch/v1, kind: Job, name: job, uid: j, controller: true}
spec:
  hostUsers: true
  schedulerName: muster
  activeDeadlineSeconds: 5000000
  terminationGracePeriodSeconds: 3600
  schedulingGates: [{name: example.com/gate}]
  nodeSelector: {zone: a}
  tolerations: [{key: k, operator: Equal, value: v, effect: NoSchedule}, {operator: Exists}]
  resources: {requests: {cpu: 8}, limits: {cpu: 16}}
  resourceClaims: [{name: named, resourceClaimName: claim}, {name: made, resourceClaimTemplateName: template}]
  volumes:
  - {name: data, persistentVolumeClaim: {claimName: data}}
  - {name: memory, emptyDir: {}}
  - name: scratch
    ephemeral: {volumeClaimTemplate: {spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}}
  initContainers:
  - {name: sidecar, image: x, restartPolicy: Always, resources: {requests: {cpu: 100m}}}
  - {name: setup, image: x, resources: {requests: {memory: 1Gi}}}
  containers:
  - name: main
    image: x
    resources: {requests: {cpu: 1500m}, limits: {nvidia.com/gpu: 2}}
    ports: [{containerPort: 80}, {containerPort: 53, hostPort: 53, hostIP: 127.0.0.1, protocol: UDP}]
    env:
    - {name: PLAIN, value: text}
    - {name: NVIDIA_VISIBLE_DEVICES, valueFrom: {fieldRef: {fieldPath: "metadata.annotations['muster.dev/gpus']"}}}
  topologySpreadConstraints:
  - maxSkew: 2
    topologyKey: zone
    whenUnsatisfiable: DoNotSchedule
    labelSelector: {matchLabels: {app: train}}
    minDomains: 3
    nodeAffinityPolicy: Ignore
    nodeTaintsPolicy: Honor
    matchLabelKeys: [shard]
  affinity:
    nodeAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        nodeSelectorTerms:
        - matchExpressions: [{key: zone, operator: In, values: [a, '']}]
          matchFields: [{key: metadata.name, operator: NotIn, values: [n2]}]
      preferredDuringSchedulingIgnoredDuringExecution:
      - {weight: 7, preference: {matchExpressions: [{key: ssd, operator: Exists}]}}
    podAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
      - {labelSelector: {}, namespaceSelector: {}, topologyKey: zone, matchLabelKeys: [app], mismatchLabelKeys: [shard]}
    podAntiAffinity:
      preferredDuringSchedulingIgnoredDuringExecution:
      - weight: 9
        podAffinityTerm:
          labelSelector: {matchExpressions: [{key: app, operator: NotIn, values: [web]}]}
          namespaces: [a, b]
          topologyKey: rack
status:
  nominatedNodeName: n1
  conditions: [{type: PodScheduled, status: 'False', reason: Unschedulable, message: no room}]
  resourceClaimStatuses: [{name: made, resourceClaimName: made-1}]
---
{apiVersion: scheduling.k8s.io/v1, kind: PriorityClass, metadata: {name: low}, value: -5, preemptionPolicy: Never}
---
{apiVersion: node.k8s.io/v1, kind: RuntimeClass, metadata: {name: vm}, handler: vm, overhead: {podFixed: {cpu: 250m}}}
---
apiVersion: v1
kind: Pod
metadata: {name: running}
spec:
  nodeName: n1
  hostNetwork: true
  priorityClassName: low
  runtimeClassName: vm
  initContainers: [{name: sidecar, image: x, restartPolicy: Always, ports: [{containerPort: 9000}]}]
  containers: [{name: main, image: x, resources: {requests: {cpu: 4}}}]
status:
  phase: Running
  startTime: '2030-01-31T09:00:00Z'
  conditions:
  - {type: Ready, status: 'True'}
  - {type: PodScheduled, status: 'True', lastTransitionTime: '1969-12-31T23:59:59Z'}
  - {type: PodResizePending, status: 'True', reason: Infeasible}
  initContainerStatuses: [{name: sidecar}]
  containerStatuses: [{name: main, allocatedResources: {cpu: 2}, resources: {requests: {cpu: 1}}}]
---
apiVersion: v1
kind: Pod
metadata: {name: inline-disks}
spec:
  containers: [{name: main, image: x}]
  volumes:
  - {name: a, awsElasticBlockStore: {volumeID: v}}
  - {name: b, azureDisk: {diskName: d, diskURI: 'https://disks.invalid/d.vhd'}}
  - {name: c, cinder: {volumeID: v}}
  - {name: d, gcePersistentDisk: {pdName: d}}
  - {name: e, iscsi: {targetPortal: disks.invalid, iqn: 'iqn.2001-04.com.example:d', lun: 0}}
  - {name: f, rbd: {monitors: [disks.invalid], image: i}}
  - {name: g, vsphereVolume: {volumePath: p}}
status:
  phase: Failed
  reason: OutOfcpu
  message: 'Pod was rejected: no room'
  containerStatuses: [{name: main, state: {terminated: {exitCode: 1, finishedAt: '2030-01-31T10:00:00Z'}}}]
---
# Kubernetes 1.34 drops the fields that name the gangs of these two.
apiVersion: v1
kind: Pod
metadata: {name: of-a-workload}
spec: {containers: [{name: main, image: x}], workloadRef: {name: w, podGroup: g, podGroupReplicaKey: '0'}}
---
apiVersion: v1
kind: Pod
metadata: {name: of-a-group}
spec: {containers: [{name: main, image: x}], schedulingGroup: {podGroupName: g}}
---
# It drops these fields too.
apiVersion: v1
kind: Pod
metadata: {name: of-newer-fields}
spec:
  resources: {requests: {cpu: 1}}
  volumes: [{name: v, emptyDir: {}}]
  containers:
  - name: main
    image: x
    restartPolicyRules: [{action: RestartAllContainers, exitCodes: {operator: In, values: [42]}}]
    volumeMounts: [{name: v, mountPath: /v, bindMountOptions: [noexec]}]
status: {allocatedResources: {cpu: 2}, resources: {requests: {cpu: 2}}}
