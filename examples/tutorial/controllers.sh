#!/usr/bin/env bash
# Runs the two controllers of Kubernetes that the tutorial needs: one gives a Job its pods, and one deletes them with it.
# It is for the control plane of `./dev shell`. A real cluster runs both already.
set -euo pipefail
: "${KUBECONFIG:?Run this in ./dev shell}"

scratch=$(dirname "$KUBECONFIG")
exec kube-controller-manager --kubeconfig "$KUBECONFIG" --controllers job-controller,garbage-collector-controller \
  --leader-elect=false --secure-port 0 --flex-volume-plugin-dir "$scratch/flex" 2>"$scratch/controllers.log"
