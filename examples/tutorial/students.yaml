apiVersion: muster.dev/v1
kind: Queue
metadata:
  name: students
spec:
  limit: {nvidia.com/gpu: 4}
---
apiVersion: batch/v1
kind: Job
metadata:
  name: homework
  labels: {muster.dev/gang: homework, muster.dev/queue: students}
spec:
  parallelism: 1
  completions: 1
  template:
    spec:
      schedulerName: muster
      restartPolicy: Never
      terminationGracePeriodSeconds: 0 # Only because no kubelet is here to stop the pods.
      containers:
        - name: main
          image: registry.k8s.io/pause:3.10
          resources:
            limits: {nvidia.com/gpu: 8}
