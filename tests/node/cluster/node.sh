#!/usr/bin/env bash
# node.sh NUMBER FOLDER KUBECONFIG
# Runs containerd and a kubelet, in a node's own network and mount namespaces. The node's /run, /var/lib and
# /var/log are in FOLDER, where the tests can reach its sockets.
set -euo pipefail
number=$1 folder=$2 kubeconfig=$3
here=$(dirname "${BASH_SOURCE[0]}")

[[ -n ${MUSTER_SANDBOX:-} ]] || {
  echo "node.sh runs only inside sandbox.sh." >&2
  exit 1
}
[[ -n ${ON_NODE:-} ]] || ON_NODE=true exec nsenter --net="/run/netns/node-$number" unshare --mount "$0" "$@"

echo 1 >/proc/sys/net/ipv4/ip_forward
for path in /run /var/lib /var/log; do
  mkdir -p "$folder$path"
  mount --bind "$folder$path" "$path"
done
mount --make-rshared /

mkdir -p /run/cni/config
ln -s "$(dirname "$(command -v host-local)")" /run/cni/bin
cat >/run/cni/config/pods.conflist <<END
{"cniVersion": "0.4.0", "name": "pods", "plugins": [
  {"type": "ptp", "ipam": {"type": "host-local", "subnet": "10.1.$number.0/24", "routes": [{"dst": "0.0.0.0/0"}]}}]}
END

containerd --config "$here/containerd.toml" >/var/log/containerd.log 2>&1 &
until [[ -S /run/containerd/containerd.sock ]]; do
  kill -0 $! || { cat /var/log/containerd.log && exit 1; }
  sleep 0.1
done
for image in images/*.tar; do ctr --namespace k8s.io images import --snapshotter native "$image"; done

# The labels are those that NVIDIA's GPU Operator sets.
exec kubelet --config "$here/kubelet.yaml" --kubeconfig "$kubeconfig" --hostname-override "node-$number" \
  --node-ip "10.0.1.$number" --node-labels nvidia.com/gpu.present=true,nvidia.com/gpu.deploy.client=true
