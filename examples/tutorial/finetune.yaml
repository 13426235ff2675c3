apiVersion: batch/v1
kind: Job
metadata:
  name: finetune
  labels: {muster.dev/gang: finetune}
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
