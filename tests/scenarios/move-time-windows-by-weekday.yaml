kind: Scenario
description: On any day just one of two zones is open. It takes no job that would outlast it.
settings:
  rescheduling:
    interval: 1s
    timeWindows:
      zones:
        week: {hours: "00:00-00:00", days: [Mon, Tue, Wed, Thu, Fri]}
        weekend: {hours: "00:00-00:00", days: [Sat, Sun]}
steps:
  - nodes:
      - {name: n1, labels: {volcano.sh/revocable-zone: week}}
      - {name: n2, labels: {volcano.sh/revocable-zone: weekend}}
  - pods: {name: long, gpus: 8, annotations: {muster.dev/movable: "true", muster.dev/max-runtime: 6d}}
  - expect: {pending: {long: time window}}
  - pods: {name: p-0..1, gpus: 8, annotations: {muster.dev/movable: "true"}}
  - expect: {bound: p-0, pending: {p-1: outside their time window}}
  - patch:
      Node/n1: {metadata: {labels: {volcano.sh/revocable-zone: weekend}}}
      Node/n2: {metadata: {labels: {volcano.sh/revocable-zone: week}}}
  - expect: {evicted: p-0, bound: p-1, neverBound: long, events: {p-0: {reason: WindowClosed}}}
