apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata:
  name: high
value: 100
---
apiVersion: batch/v1
kind: Job
metadata:
  name: urgent
  labels: {muster.dev/gang: urgent}
spec:
  parallelism: 1
  completions: 1
  template:
    spec:
      schedulerName: muster
      priorityClassName: high
      restartPolicy: Never
      terminationGracePeriodSeconds: 0 # Only because no kubelet is here to stop the pods.
      containers:
        - name: main
          image: registry.k8s.io/pause:3.10
          resources:
            limits: {nvidia.com/gpu: 8}
