# Prometheus alert rules. For the Prometheus Operator, `groups` goes under the `spec` of a PrometheusRule.
groups:
  - name: muster
    rules:
      - alert: MusterHasNoLeader
        expr: max by (job, namespace) (muster_leader) == 0 or absent(muster_leader)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No replica of Muster is scheduling, so new pods wait.
      - alert: MusterBindsAreFailing
        expr: |
          sum by (job, namespace) (rate(muster_binds_total{outcome=~"refused|unknown"}[10m]))
            / sum by (job, namespace) (rate(muster_binds_total[10m])) > 0.1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Over a tenth of binds fail. The scheduler's log has the API server's answers.
      - alert: MusterDecidesSlowly
        expr: |
          histogram_quantile(0.99, sum by (job, namespace, le) (rate(muster_decide_duration_seconds_bucket[10m]))) > 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Rounds of decisions take over a second. Check the scheduler's CPU limit.
      - alert: MusterGangStaysPartial
        expr: muster_partial_gangs > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: A gang has fewer members bound than it needs, and they may be idling on GPUs.
      - alert: MusterGangWaitsLong
        expr: time() - muster_oldest_waiting_timestamp_seconds > 24 * 3600
        labels: {severity: info}
        annotations:
          summary: A gang has been in line for over a day. `muster explain` says why.
      - alert: MusterEvictsOften
        expr: sum by (job, namespace, reason) (increase(muster_evictions_total{outcome="accepted"}[1h])) > 500
        labels: {severity: warning}
        annotations:
          summary: Over 500 pods were evicted in an hour as {{ $labels.reason }}.
      - alert: MusterGpusAreQuarantined
        expr: muster_unhealthy_gpus{health="quarantined"} > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: GPUs are quarantined. `muster gpus` says which, and why.
      - alert: MusterQueueIsInvalid
        expr: muster_queue_invalid == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The spec of queue {{ $labels.queue }} is not in force. `muster queues` says why.
      - alert: MusterConfigIsInvalid
        expr: muster_config_invalid == 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: The config file cannot be used. The old settings hold, but a restart would fail.
