#!/usr/bin/env bash
# sandbox.sh COMMAND...
# Runs a command as the root of new user, network, mount and process namespaces. To the machine it is an unprivileged
# user with no network, so a kubelet inside cannot rewrite sysctls or cgroups. Whatever it starts ends with it.
set -euo pipefail

# Keeps out the caller's kubeconfig and proxies.
# shellcheck disable=SC2016 # The inner shell expands these.
isolated=(
  env -i PATH=/usr/sbin:/usr/bin:/sbin:/bin HOME=/run TMPDIR=/dev/shm MUSTER_SANDBOX=true
  unshare --net --mount --pid --uts --ipc --fork --kill-child --mount-proc
  # The shell stays as process 1, to reap orphans.
  bash -ec 'for folder in /run /var/lib /var/log /dev/shm; do mount -t tmpfs tmpfs "$folder"; done
            ip link set lo up
            "$@" & wait $!' sandbox "$@"
)

# Containers run under many ids. A user has those that /etc/subuid grants.
if [[ $EUID -ne 0 ]]; then exec setpriv --pdeathsig=KILL unshare --map-root-user --map-auto "${isolated[@]}"; fi

first_id=100000
setpriv --reuid=$first_id --regid=$first_id --clear-groups --pdeathsig=KILL unshare --user \
  bash -c 'until grep -q . /proc/self/gid_map; do sleep 0.05; done; exec "$@"' mapped "${isolated[@]}" &
child=$!
trap 'kill -KILL $child 2>/dev/null || true' EXIT
while [[ /proc/$child/ns/user -ef /proc/self/ns/user ]]; do sleep 0.05; done
for map in uid_map gid_map; do echo "0 $first_id 65536" >"/proc/$child/$map"; done
status=0
wait $child || status=$?
trap - EXIT
exit $status
