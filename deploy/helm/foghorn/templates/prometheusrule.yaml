{{- if .Values.rules.enabled }}
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  {{- include "foghorn.metadata" . | nindent 2 }}
    {{- with .Values.rules.labels }}{{ toYaml . | nindent 4 }}{{ end }}
spec:
  groups:
    {{- range (.Files.Get "prometheus-rules.yaml" | fromYaml).groups }}
    {{- if or $.Values.rules.findings (ne .name "foghorn-findings") }}
    - {{ toJson . }}
    {{- end }}
    {{- end }}
{{- end }}
