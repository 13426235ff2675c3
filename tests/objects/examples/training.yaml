# Made up, and as wordy as the manifests that people write: most of each pod template is of no concern to a scheduler.
apiVersion: "kubeflow.org/v1"
kind: "PyTorchJob"
metadata:
  name: "speech"
spec:
  pytorchReplicaSpecs:
    Master:
      replicas: 1
      restartPolicy: OnFailure
      template: &trainer
        metadata:
          annotations:
            example.com/inject-proxy: "false"
        spec:
          containers:
            - name: pytorch
              image: example.com/speech:3
              command:
                - /bin/sh
                - -c
                - |
                  cd /work
                  exec python train.py --epochs=2
              env:
                - name: NODE
                  valueFrom:
                    fieldRef:
                      fieldPath: spec.nodeName
              resources:
                limits:
                  nvidia.com/gpu: "2"
                  memory: 1.5Gi
              volumeMounts:
                - {name: shm, mountPath: /dev/shm}
          volumes:
            - name: shm
              emptyDir: {medium: Memory}
    Worker:
      replicas: 2
      template: *trainer
---
apiVersion: kubeflow.org/v2beta1
kind: MPIJob
metadata:
  name: weather
spec:
  slotsPerWorker: 64
  runPolicy:
    cleanPodPolicy: Running
  mpiReplicaSpecs:
    Launcher:
      replicas: 1
      template:
        spec:
          containers:
            - {name: launcher, image: example.com/weather:1, args: [mpirun, -n, "128", forecast]}
    Worker:
      replicas: 2
      template:
        spec:
          containers:
            - name: worker
              image: example.com/weather:1
              resources:
                limits:
                  nvidia.com/gpu: 64 # No node has as many.
