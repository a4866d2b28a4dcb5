{{- with .Values.serviceMonitor }}
{{- if .enabled }}
{{- if not (or $.Values.allowAnonymous $.Values.clientCertificates (and .tokenKey $.Values.existingSecret)) }}
{{- fail "Prometheus needs a login. Put a token in existingSecret and config.access.tokens, and name its key as serviceMonitor.tokenKey" }}
{{- end }}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  {{- include "foghorn.metadata" $ | nindent 2 }}
    {{- with .labels }}{{ toYaml . | nindent 4 }}{{ end }}
spec:
  jobLabel: app.kubernetes.io/name # the rules expect the job foghorn
  selector:
    matchLabels:
      {{- include "foghorn.selector" $ | nindent 6 }}
  endpoints:
    - port: web
      interval: {{ .interval }}
      {{- if $.Values.tls }}
      scheme: https
      tlsConfig: {{ toJson .tlsConfig }}
      {{- end }}
      {{- with .tokenKey }}
      authorization: {credentials: {name: {{ quote $.Values.existingSecret }}, key: {{ quote . }}}}
      {{- end }}
{{- end }}
{{- end }}
