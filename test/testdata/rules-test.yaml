rule_files: [../../deploy/prometheus-rules.yaml]
tests:
  - interval: 1m
    input_series:
      - {series: 'foghorn_finding{instance="a",cluster_name="eu",code="eviction-loop",severity="critical",group="invoices"}', values: 1x5 stale}
      - {series: 'foghorn_finding{instance="b",cluster_name="eu",code="eviction-loop",severity="critical",group="invoices"}', values: 1x5 stale}
      - {series: 'foghorn_finding{cluster_name="eu",code="evicted",severity="warning",group="mail"}', values: 1x20}
      - {series: 'foghorn_finding{cluster_name="eu",code="latent-overrun",severity="notice",group="calm"}', values: 1x20}
      - {series: 'up{job="foghorn"}', values: 1x10 0x10}
      - {series: 'foghorn_up{cluster_name="eu"}', values: 1 0 1 0x10}
      - {series: 'foghorn_offsets_topic_behind_records{cluster_name="eu"}', values: 2000000x20}
      - {series: 'foghorn_alerts_waiting{receiver="slack"}', values: 1x20}
    alert_rule_test:
      - alertname: FoghornCritical
        eval_time: 1m
        exp_alerts:
          - exp_labels: {cluster_name: eu, code: eviction-loop, severity: critical, group: invoices}
            exp_annotations: {summary: "eviction-loop in eu: invoices", description: "Foghorn's dashboard, or `foghorn check`, has the evidence and the advice."}
      - {alertname: FoghornCritical, eval_time: 7m}
      - {alertname: FoghornWarning, eval_time: 1m}
      - alertname: FoghornWarning
        eval_time: 3m
        exp_alerts:
          - exp_labels: {cluster_name: eu, code: evicted, severity: warning, group: mail}
            exp_annotations: {summary: "evicted in eu: mail", description: "Foghorn's dashboard, or `foghorn check`, has the evidence and the advice."}
      - {alertname: FoghornDown, eval_time: 12m}
      - alertname: FoghornDown
        eval_time: 17m
        exp_alerts:
          - exp_labels: {job: foghorn, severity: critical}
            exp_annotations: {summary: "Foghorn cannot be scraped, so Kafka is not being watched."}
      - {alertname: FoghornBlind, eval_time: 6m}
      - alertname: FoghornBlind
        eval_time: 9m
        exp_alerts:
          - exp_labels: {cluster_name: eu, severity: critical}
            exp_annotations: {summary: Foghorn cannot see eu.}
      - alertname: FoghornBehind
        eval_time: 16m
        exp_alerts:
          - exp_labels: {cluster_name: eu, severity: warning}
            exp_annotations: {summary: Foghorn cannot keep up with the commits of eu.}
      - alertname: FoghornCannotAlert
        eval_time: 11m
        exp_alerts:
          - exp_labels: {receiver: slack, severity: warning}
            exp_annotations: {summary: Foghorn cannot deliver to slack.}
