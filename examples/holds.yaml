# Capacity that is kept for pods which do not exist yet. For cluster.yaml.
#
# One node is booked for the pods labelled team=demo.
apiVersion: muster.dev/v1
kind: Reservation
metadata:
  name: demo
spec:
  owners: {matchLabels: {team: demo}}
  shapes: [{count: 1, requests: {nvidia.com/gpu: 8}}]
  ttl: 4h
---
# The worker is created only once the leader is ready. Its node is held in between.
apiVersion: leaderworkerset.x-k8s.io/v1
kind: LeaderWorkerSet
metadata:
  name: llm
spec:
  startupPolicy: LeaderReady
  leaderWorkerTemplate:
    size: 2
    workerTemplate:
      spec:
        schedulerName: muster
        containers:
          - name: main
            image: registry.k8s.io/pause:3.10
            resources: {limits: {nvidia.com/gpu: "8"}}
---
# This job finds idle GPUs, but they are all spoken for.
apiVersion: batch/v1
kind: Job
metadata:
  name: batch
spec:
  parallelism: 1
  completions: 1
  completionMode: Indexed
  template:
    metadata:
      labels: {team: other}
    spec:
      schedulerName: muster
      restartPolicy: Never
      containers:
        - name: main
          image: registry.k8s.io/pause:3.10
          resources: {limits: {nvidia.com/gpu: "4"}}
---
# This one draws on the reservation.
apiVersion: batch/v1
kind: Job
metadata:
  name: demo
spec:
  parallelism: 1
  completions: 1
  completionMode: Indexed
  template:
    metadata:
      labels: {team: demo}
    spec:
      schedulerName: muster
      restartPolicy: Never
      containers:
        - name: main
          image: registry.k8s.io/pause:3.10
          resources: {limits: {nvidia.com/gpu: "4"}}
