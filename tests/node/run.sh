#!/usr/bin/env bash
# run.sh BUILD [GTEST_FLAG...]
# Runs BUILD/node_test in a sandbox. `./dev test node` first installs and builds what this takes from the cache.
# MUSTER_PROGRAM names another program than BUILD/muster to put in the image.
set -euo pipefail
umask 022

[[ $# -ge 1 && -x $1/node_test ]] || {
  echo "Usage: tests/node/run.sh BUILD [GTEST_FLAG...], where BUILD is a folder that has node_test" >&2
  exit 2
}
build=$(realpath "$1")
program=$(realpath "${MUSTER_PROGRAM:-$build/muster}")
cd "$(dirname "${BASH_SOURCE[0]}")/../.."
# shellcheck source=scripts/setup.sh
source scripts/setup.sh
[[ -x $node_programs/usr/bin/containerd && -x $earlier_release/muster ]] || die "Run ./dev test node once first."
PATH=${KUBEBUILDER_ASSETS:+$KUBEBUILDER_ASSETS:}$PATH:$cache/control-plane/bin

# Debian's releases differ in where they put these.
node_program() { find "$node_programs" -type f -name "$1" -executable -print -quit; }

# The sandbox's user may be unable to read the checkout, the cache or TMPDIR, so it gets a copy of all that it needs.
stage=$(mktemp -d /tmp/muster-node-XXXXXX)
trap 'rm -rf "$stage"' EXIT
mkdir -p "$stage"/{bin,images,earlier,busybox/bin}
for name in etcd kube-apiserver kube-controller-manager kube-scheduler kubelet kubectl helm; do
  have "$name" || die "Found no $name."
  cp "$(command -v "$name")" "$stage/bin"
done
for name in containerd containerd-shim-runc-v2 ctr runc host-local loopback ptp; do
  cp "$(node_program "$name")" "$stage/bin"
done
cp "$build"/{node_test,libnvml_stand_in.so} "$stage/bin"
cp "$program" "$stage/bin/muster"
cp -r tests/node/cluster deploy/chart "$stage"
cp -r "$earlier_release/chart" "$stage/earlier"

export GZIP_LEVEL=1
scripts/image.sh "$program" "$stage/images/muster.tar"
scripts/image.sh "$earlier_release/muster" "$stage/images/earlier.tar" earlier
# The image of the jobs, and of the container that holds each pod's namespaces.
install "$(node_program busybox)" "$stage/busybox/bin"
for name in sh cat sleep true; do ln -s busybox "$stage/busybox/bin/$name"; done
scripts/oci_archive.sh "$stage/busybox" busybox:local '{"Env": ["PATH=/bin"], "Entrypoint": ["sleep", "1d"]}' \
  "$stage/images/busybox.tar"
chmod -R a+rX "$stage"

cd "$stage"
cluster/sandbox.sh env PATH="$stage/bin:$stage/cluster:/usr/sbin:/usr/bin:/sbin:/bin" node_test "${@:2}"
