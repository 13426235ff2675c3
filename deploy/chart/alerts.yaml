# Prometheus alert rules. With `prometheusRule.enabled`, the chart installs them for the Prometheus Operator.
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
      - alert: MusterGpusAreSuspect
        expr: muster_unhealthy_gpus{health="suspect"} > 0
        for: 30m
        labels: {severity: info}
        annotations:
          summary: GPUs are suspect, and jobs on them may be slow. `muster gpus` says which, and why.
      - alert: MusterAgentIsSilent
        expr: muster_silent_agents > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: An agent has stopped or cannot read its GPUs. `muster gpus` shows them as Unknown.
      - alert: MusterReservationIsPending
        expr: muster_pending_reservations > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: A reservation could not be booked. `kubectl get reservations.muster.dev -A -o wide` says why.
      - alert: MusterGuaranteeIsUnmet
        expr: muster_queue_used < muster_queue_guarantee and muster_queue_waiting > 0
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: Queue {{ $labels.queue }} waits for {{ $labels.resource }} while it has less than its guarantee.
      - alert: MusterLoadReadingsAreLost
        expr: muster_lost_load_sources > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: A source of load gives no fresh readings, so no pod is moved by them. See the scheduler's log.
      - alert: MusterPodsMissedTheWebhook
        expr: muster_missed_webhook_pods > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Pods missed the admission webhook, and cannot start until they are created again.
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
