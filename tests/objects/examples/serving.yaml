# Made up. A Service is not Muster's to read.
apiVersion: leaderworkerset.x-k8s.io/v1
kind: LeaderWorkerSet
metadata:
  name: chat
spec:
  replicas: 2
  leaderWorkerTemplate:
    size: 2
    restartPolicy: RecreateGroupOnPodRestart
    workerTemplate:
      spec:
        containers:
          - name: server
            image: example.com/chat:7
            ports:
              - containerPort: 8000
            readinessProbe:
              httpGet: {path: /ready, port: 8000}
            resources:
              requests: {cpu: 500m}
              limits: {nvidia.com/gpu: "1"}
---
apiVersion: v1
kind: Service
metadata:
  name: chat
spec:
  selector: {leaderworkerset.sigs.k8s.io/name: chat}
  ports:
    - port: 8000
