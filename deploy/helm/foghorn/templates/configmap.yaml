{{- $access := .Values.config.access | default dict }}
{{- if not .Values.config.clusters }}
{{- fail "Name a cluster, as in: --set 'config.clusters[0].brokers=kafka:9092'" }}
{{- end }}
{{- if not (or $access.oidc $access.tokens .Values.config.web_config .Values.allowAnonymous) }}
{{- fail "Foghorn needs a login. Set config.access or config.web_config, or allowAnonymous=true if anyone in the cluster may see your topics, groups and hosts" }}
{{- end }}
{{- if and $access.oidc (not .Values.config.external_url) (not (contains "FOGHORN_EXTERNAL_URL" (toJson .Values.env))) }}
{{- fail "Sign-on needs config.external_url, the address at which people reach Foghorn" }}
{{- end }}
apiVersion: v1
kind: ConfigMap
metadata:
  {{- include "foghorn.metadata" . | nindent 2 }}
data:
  foghorn.yaml: |
    {{- toYaml .Values.config | nindent 4 }}
