# Alert rules for a scrape job named huddle.
groups:
  - name: huddle
    rules:
      - alert: HuddleServerDown
        expr: max(up{job="huddle"}) == 0
        for: 2m
        labels: {severity: critical}
        annotations: {summary: "No Huddle server answers. Running jobs go on, and none starts."}
      - alert: HuddleDatabaseDown
        expr: huddle_database_up == 0
        for: 1m
        labels: {severity: critical}
        annotations: {summary: The server cannot reach PostgreSQL.}
      - alert: HuddleNodeSilent
        expr: huddle_node_up == 0 unless huddle_node_draining == 1
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "{{ $labels.node }} is suspect or down."}
      - alert: HuddleLinkSlow
        expr: huddle_link_capacity_bytes_per_second < 0.5 * quantile_over_time(0.5, huddle_link_capacity_bytes_per_second[1d])
        for: 5m
        labels: {severity: warning}
        annotations: {summary: "The uplink of {{ $labels.link }} has less than half of its usual capacity."}
      - alert: HuddlePairsUnreachable
        expr: huddle_unreachable_pairs > 0
        for: 5m
        labels: {severity: warning}
        annotations: {summary: Some live nodes cannot reach each other. Run huddle doctor.}
      - alert: HuddleQueueStuck
        expr: huddle_jobs{state="queued"} > 0 and ignoring (state) huddle_jobs{state="running"} == 0
        for: 15m
        labels: {severity: warning}
        annotations: {summary: Jobs wait while none runs. huddle jobs says why.}
      - alert: HuddleOverloaded
        expr: sum(rate(huddle_requests_total{status="429"}[5m])) > 0
        for: 10m
        labels: {severity: warning}
        annotations: {summary: The server is refusing calls for load.}
