#!/usr/bin/env bash
# network.sh NODES
# Inside the sandbox, joins a network namespace for each node to the control plane's.
# Node N is 10.0.1.N and its pods are 10.1.N.0/24. The control plane has the address of the Service `kubernetes`,
# 10.0.0.1, so that pods reach it without kube-proxy.
set -euo pipefail

ip link add cluster type bridge
ip address add 10.0.0.1/16 dev cluster
ip link set cluster up
echo 1 >/proc/sys/net/ipv4/ip_forward
for n in $(seq "$1"); do
  ip netns add "node-$n"
  ip link add "to-node-$n" master cluster up type veth peer name eth0 netns "node-$n"
  nsenter --net="/run/netns/node-$n" ip -batch - <<END
link set lo up
link set eth0 up
address add 10.0.1.$n/16 dev eth0
route add default via 10.0.0.1
END
  ip route add "10.1.$n.0/24" via "10.0.1.$n"
done
