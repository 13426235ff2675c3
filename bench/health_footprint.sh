#!/usr/bin/env bash
# The memory and CPU that `muster agent` takes for eight stand-in GPUs under load, publishing to the cluster in
# KUBECONFIG. Usage: health_footprint.sh BUILD_DIR
set -euo pipefail

build=$1
seconds=60
dir=$(mktemp -d)
trap 'rm -r "$dir"' EXIT
for gpu in {0..7}; do echo "GPU-$gpu utilization=99 temperature=70 nvlinks=18"; done >"$dir/gpus"

kubectl apply -f deploy/chart/crds/gpunodes.yaml >/dev/null
kubectl wait --for=condition=Established crd/gpunodes.muster.dev >/dev/null
echo '{"apiVersion": "v1", "kind": "Node", "metadata": {"name": "n1"}}' | kubectl create -f - >/dev/null
NVML_STAND_IN=$dir/gpus "$build/muster" agent --node-name n1 --nvml-library "$build/libnvml_stand_in.so" \
  --pod-resources-socket '' --listen 127.0.0.1:0 --log-level warning &
agent=$!
trap 'kill "$agent"; rm -r "$dir"' EXIT
kubectl wait --for=condition=GpuQuarantined=False node/n1 >/dev/null

ticks() { awk '{print $14 + $15}' "/proc/$agent/stat"; }
before=$(ticks)
sleep "$seconds"
awk -v used=$(($(ticks) - before)) -v all=$((seconds * $(getconf CLK_TCK))) \
  '/VmHWM/ {printf "agent, 8 stand-in GPUs: %.1f MiB at most, %.2f%% of a core\n", $2 / 1024, 100 * used / all}' \
  "/proc/$agent/status"
