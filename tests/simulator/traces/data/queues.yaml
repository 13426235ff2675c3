apiVersion: muster.dev/v1
kind: Queue
metadata: {name: nlp}
spec:
  limit: {nvidia.com/gpu: 8}
