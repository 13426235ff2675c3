# Two teams share a department's GPUs. For cluster.yaml.
apiVersion: muster.dev/v1
kind: Queue
metadata:
  name: research
spec:
  guarantee: {nvidia.com/gpu: 16}
  limit: {nvidia.com/gpu: 20}
---
apiVersion: muster.dev/v1
kind: Queue
metadata:
  name: vision
spec:
  parent: research
  guarantee: {nvidia.com/gpu: 8}
---
apiVersion: muster.dev/v1
kind: Queue
metadata:
  name: speech
spec:
  parent: research
  guarantee: {nvidia.com/gpu: 8}
---
# vision wants 16 GPUs. It gets its own 8, and the 4 that nobody is guaranteed.
apiVersion: batch/v1
kind: Job
metadata:
  name: detect
spec:
  parallelism: 4
  completions: 4
  completionMode: Indexed
  template:
    metadata:
      labels: {muster.dev/queue: vision}
    spec:
      schedulerName: muster
      restartPolicy: Never
      containers:
        - name: main
          image: registry.k8s.io/pause:3.10
          resources: {limits: {nvidia.com/gpu: "4"}}
---
# speech gets its guarantee although it comes second.
apiVersion: batch/v1
kind: Job
metadata:
  name: transcribe
spec:
  parallelism: 2
  completions: 2
  completionMode: Indexed
  template:
    metadata:
      labels: {muster.dev/queue: speech, muster.dev/gang: transcribe}
      annotations: {muster.dev/min-members: "2"}
    spec:
      schedulerName: muster
      restartPolicy: Never
      containers:
        - name: main
          image: registry.k8s.io/pause:3.10
          resources: {limits: {nvidia.com/gpu: "4"}}
