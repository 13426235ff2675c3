# For `promtool test rules`.
rule_files: [../../deploy/monitoring/alerts.yaml]
tests:
  - input_series:
      - {series: muster_leader, values: 1+0x40}
      - {series: muster_silent_agents, values: 1+0x40}
      - {series: 'muster_unhealthy_gpus{health="suspect"}', values: 1+0x40}
      - {series: muster_pending_reservations, values: 1+0x40}
      - {series: muster_lost_load_sources, values: 1+0x40}
      - {series: muster_missed_webhook_pods, values: 1+0x40}
      - {series: 'muster_queue_guarantee{queue="starved"}', values: 8+0x40}
      - {series: 'muster_queue_used{queue="starved"}', values: 0+0x40}
      - {series: 'muster_queue_waiting{queue="starved"}', values: 4+0x40}
      - {series: 'muster_queue_guarantee{queue="idle"}', values: 8+0x40}
      - {series: 'muster_queue_used{queue="idle"}', values: 0+0x40}
      - {series: 'muster_queue_waiting{queue="idle"}', values: 0+0x40}
      - {series: 'muster_queue_guarantee{queue="full"}', values: 8+0x40}
      - {series: 'muster_queue_used{queue="full"}', values: 8+0x40}
      - {series: 'muster_queue_waiting{queue="full"}', values: 4+0x40}
    interval: 1m
    promql_expr_test:
      - expr: count by (alertname, queue) (ALERTS{alertstate="firing"})
        eval_time: 35m
        exp_samples:
          - {labels: '{alertname="MusterAgentIsSilent"}', value: 1}
          - {labels: '{alertname="MusterGpusAreSuspect"}', value: 1}
          - {labels: '{alertname="MusterReservationIsPending"}', value: 1}
          - {labels: '{alertname="MusterGuaranteeIsUnmet", queue="starved"}', value: 1}
          - {labels: '{alertname="MusterLoadReadingsAreLost"}', value: 1}
          - {labels: '{alertname="MusterPodsMissedTheWebhook"}', value: 1}
