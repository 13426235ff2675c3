kind: Scenario
description: The latest bump goes first within its priority. One that was made for another object counts for nothing.
simulatorOnly: It chooses UIDs.
steps:
  - nodes: {name: n1}
  - pods: [{name: running, gpus: 8, node: n1}, {name: old, gpus: 8}]
  - wait: 2s
  - apply:
      - {apiVersion: v1, kind: Pod, metadata: {name: first, uid: u1, annotations: {muster.dev/bumped: 2020-01-02T00:00:00Z u1}}, spec: &spec {schedulerName: muster, containers: [{name: c, resources: {limits: {nvidia.com/gpu: 8}}}]}}
      - {apiVersion: v1, kind: Pod, metadata: {name: second, uid: u2, annotations: {muster.dev/bumped: 2020-01-01T00:00:00Z u2}}, spec: *spec}
      - {apiVersion: v1, kind: Pod, metadata: {name: copy, uid: u3, annotations: {muster.dev/bumped: 2020-01-03T00:00:00Z u1}}, spec: *spec}
  - pods: {name: urgent, gpus: 8, priority: 10, spec: {preemptionPolicy: Never}}
  - succeed: running
  - expect: {bound: urgent}
  - succeed: urgent
  - expect: {bound: first}
  - restart: scheduler
  - succeed: first
  - expect: {bound: second}
  - succeed: second
  - expect: {bound: old, pending: copy, evicted: []}
