kind: Scenario
description: >-
  A node that is lent overnight takes revocable pods only inside its window and gives them up after it, a gang whole.
  The clock starts at 19:00 in New York.
simulatorOnly: It takes a night.
settings: {rescheduling: {timeWindows: {timeZone: America/New_York, zones: {night: "22:00-06:00"}}}}
steps:
  - nodes: [{name: lent, labels: {volcano.sh/revocable-zone: night}}, {name: own, gpus: 4}]
  - pods:
      - {name: job-0..1, gpus: 4, gang: job, owned: true, annotations: {volcano.sh/revocable-zone: "*"}}
      - {name: plain, gpus: 8}
  - wait: 2h59m
  - expect: {pending: {job-0..1: outside their time window, plain: lent only to movable pods}}
  - wait: 1m
  - expect: {bound: {job-0..1: lent}, pending: plain}
  - wait: 7h59m
  - expect: {evicted: []}
  - wait: 1m
  - expect: {evicted: job-0..1, pending: job-0..1 plain, events: {job-0: {reason: WindowClosed, message: zone night}}}
  - wait: 16h
  - expect: {bound: {job-0..1: lent}}
