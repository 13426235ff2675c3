apiVersion: muster.dev/v1
kind: Reservation
metadata:
  name: demo
spec:
  owners: {matchLabels: {team: demo}}
  shapes: [{count: 1, requests: {nvidia.com/gpu: 8}}]
  ttl: 2h
