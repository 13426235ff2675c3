kind: Scenario
description: A starving gang's hold on the same node does not keep a preemptor from the place that it made.
settings: {holds: {starvationDelay: 0s}}
steps:
  - nodes: {name: n1}
  - pods: {name: victim, gpus: 4, node: n1}
  - pods: {name: steady, gpus: 4, priority: 200, node: n1}
  - slowToStop: victim
  - pods: {name: urgent, gpus: 4, priority: 100}
  - expect: {evicted: victim, nominated: {urgent: n1}}
  - pods: {name: patient, gpus: 4}
  - expect: {events: {patient: {reason: CapacityHeld}}}
  - stop: victim
  - expect: {bound: urgent, unbound: patient}
