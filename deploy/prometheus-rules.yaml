# Rules for a Prometheus that scrapes Foghorn under the job name "foghorn".
# If Foghorn sends findings to Alertmanager itself, leave out the first group.
groups:
  - name: foghorn-findings
    rules:
      - alert: FoghornCritical
        expr: max without (instance) (foghorn_finding{severity="critical"}) unless max without (instance) (foghorn_finding_silenced)
        annotations:
          summary: "{{ $labels.code }} in {{ $labels.cluster_name }}: {{ $labels.group }}{{ $labels.topic }}{{ $labels.subject }}"
          description: Foghorn's dashboard, or `foghorn check`, has the evidence and the advice.
      - alert: FoghornWarning
        expr: max without (instance) (foghorn_finding{severity="warning"}) unless max without (instance) (foghorn_finding_silenced)
        for: 2m
        annotations:
          summary: "{{ $labels.code }} in {{ $labels.cluster_name }}: {{ $labels.group }}{{ $labels.topic }}{{ $labels.subject }}"
          description: Foghorn's dashboard, or `foghorn check`, has the evidence and the advice.

  - name: foghorn-health
    rules:
      - alert: FoghornDown
        expr: up{job="foghorn"} == 0 or absent(up{job="foghorn"})
        for: 5m
        labels: {severity: critical}
        annotations: {summary: "Foghorn cannot be scraped, so Kafka is not being watched."}
      - alert: FoghornBlind
        expr: foghorn_up == 0
        for: 5m
        labels: {severity: critical}
        annotations: {summary: "Foghorn cannot see {{ $labels.cluster_name }}."}
      - alert: FoghornBehind
        expr: foghorn_offsets_topic_behind_records > 1000000
        for: 15m
        labels: {severity: warning}
        annotations: {summary: "Foghorn cannot keep up with the commits of {{ $labels.cluster_name }}."}
      - alert: FoghornCannotAlert
        expr: foghorn_alerts_waiting > 0
        for: 10m
        labels: {severity: warning}
        annotations: {summary: "Foghorn cannot deliver to {{ $labels.receiver }}."}
      - alert: FoghornReloadFailed
        expr: foghorn_config_reload_ok == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Foghorn has refused its changed configuration, and would not start with it. Its log has the lines.
