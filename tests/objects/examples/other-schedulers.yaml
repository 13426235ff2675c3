# Made up, for Volcano and for scheduler-plugins.
apiVersion: scheduling.volcano.sh/v1beta1
kind: Queue
metadata:
  name: lab
spec:
  reclaimable: true
  deserved: {cpu: 8}
  capability: {cpu: 16, memory: 64Gi}
---
apiVersion: batch.volcano.sh/v1alpha1
kind: Job
metadata:
  name: sweep
spec:
  schedulerName: volcano
  queue: lab
  minAvailable: 2
  tasks:
    - name: trial
      replicas: 3
      template:
        spec:
          restartPolicy: Never
          containers:
            - {name: trial, image: example.com/sweep:1, resources: {requests: {cpu: 6}}}
---
apiVersion: scheduling.x-k8s.io/v1alpha1
kind: PodGroup
metadata:
  name: shards
spec:
  minMember: 3
  scheduleTimeoutSeconds: 45
---
apiVersion: apps/v1
kind: ReplicaSet
metadata:
  name: shards
spec:
  replicas: 2 # One fewer than its PodGroup needs.
  selector:
    matchLabels: {app: shards}
  template:
    metadata:
      labels: {app: shards, scheduling.x-k8s.io/pod-group: shards}
    spec:
      containers:
        - {name: shard, image: example.com/shard:2}
