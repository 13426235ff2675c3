apiVersion: batch/v1
kind: Job
metadata:
  name: train
  labels: {muster.dev/gang: train}
  annotations: {muster.dev/max-runtime: 4h}
spec:
  parallelism: 2
  completions: 2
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
