rule_files: [alerts.yml]
tests:
  - interval: 1m
    input_series:
      - {series: 'huddle_node_up{node="n1"}', values: 1x20 0x10}
      - {series: 'huddle_node_up{node="n2"}', values: 0x30}
      - {series: 'huddle_node_draining{node="n2"}', values: 1x30}
      - {series: 'huddle_link_capacity_bytes_per_second{link="rack1"}', values: 100x20 25x10}
      - {series: 'huddle_link_capacity_bytes_per_second{link="rack2"}', values: 100x20 90x10}
      - {series: 'huddle_jobs{state="queued"}', values: 3x30}
      - {series: 'huddle_jobs{state="running"}', values: 1x10 0x20}
    alert_rule_test:
      - eval_time: 30m
        alertname: HuddleNodeSilent
        exp_alerts:
          - exp_labels: {severity: warning, node: n1}
            exp_annotations: {summary: n1 is suspect or down.}
      - eval_time: 30m
        alertname: HuddleLinkSlow
        exp_alerts:
          - exp_labels: {severity: warning, link: rack1}
            exp_annotations: {summary: The uplink of rack1 has less than half of its usual capacity.}
      - {eval_time: 20m, alertname: HuddleQueueStuck}
      - eval_time: 30m
        alertname: HuddleQueueStuck
        exp_alerts:
          - exp_labels: {severity: warning, state: queued}
            exp_annotations: {summary: Jobs wait while none runs. huddle jobs says why.}
