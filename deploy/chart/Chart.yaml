apiVersion: v2
name: muster
description: A Kubernetes scheduler for machine-learning work
type: application
version: 0.2.0
appVersion: 0.2.0
# For ValidatingAdmissionPolicy, and for the node's name in a pod's token.
kubeVersion: ">=1.30.0-0"
