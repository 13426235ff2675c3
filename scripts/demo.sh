#!/usr/bin/env bash
# Schedules the examples on the control plane that KUBECONFIG names. `./dev demo` starts one and runs this.
set -euo pipefail
# shellcheck source=scripts/setup.sh
source scripts/setup.sh

# The control plane's folder, which goes when it does.
scratch=$(dirname "$KUBECONFIG")
kubectl() { command kubectl --cache-dir "$scratch/kubectl" "$@"; }

# One line a pod: name, node and the reason that it waits.
placements() {
  kubectl get pods -o jsonpath='{range .items[*]}{.metadata.name}|{.spec.nodeName}|{.status.conditions[?(@.type=="PodScheduled")].message}{"\n"}{end}'
}

say "Registering the nodes of examples/cluster.yaml"
kubectl create -f examples/cluster.yaml >/dev/null
kubectl get nodes -o 'custom-columns=NODE:.metadata.name,GPUS:.status.allocatable.nvidia\.com/gpu,CPU:.status.allocatable.cpu'

say "Starting muster run"
build/muster run --listen 127.0.0.1:0 2>"$scratch/muster.log" &
muster=$!
trap 'kill "$muster" 2>/dev/null && wait "$muster" || true' EXIT
trap 'exit 130' INT
trap 'exit 143' TERM

say "Submitting the jobs of examples/jobs.yaml"
kubectl create -f examples/jobs.yaml >/dev/null

# Done when each pod has a node or a reason, and nothing has changed since the last look.
previous=
until current=$(placements) && [[ $current == "$previous" ]] && ! grep -q '||$' <<<"$current"; do
  if ! kill -0 "$muster" 2>/dev/null || ((SECONDS > 120)); then
    cat "$scratch/muster.log" >&2
    die "Muster did not schedule the examples."
  fi
  previous=$current
  sleep 1.5
done

say "Where the pods went"
kubectl get pods -o 'custom-columns=POD:.metadata.name,GANG:.metadata.labels.muster\.dev/gang,GPUS:.spec.containers[0].resources.limits.nvidia\.com/gpu,NODE:.spec.nodeName'
say "Why the others wait"
while IFS='|' read -r pod node reason; do
  [[ -n $node ]] || echo "$pod: $reason"
done <<<"$current"
say "Cleaning up. For a control plane to try things on, run ./dev shell"
