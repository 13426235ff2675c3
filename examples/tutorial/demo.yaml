apiVersion: batch/v1
kind: Job
metadata:
  name: demo
  labels: {muster.dev/gang: demo}
spec:
  parallelism: 1
  completions: 1
  template:
    metadata:
      labels: {team: demo}
    spec:
      schedulerName: muster
      restartPolicy: Never
      terminationGracePeriodSeconds: 0 # Only because no kubelet is here to stop the pods.
      containers:
        - name: main
          image: registry.k8s.io/pause:3.10
          resources:
            limits: {nvidia.com/gpu: 8}
