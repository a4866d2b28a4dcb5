{{- define "foghorn.name" -}}
{{- if contains "foghorn" .Release.Name }}{{ .Release.Name | trunc 52 | trimSuffix "-" }}{{ else }}{{ printf "%s-foghorn" .Release.Name | trunc 52 | trimSuffix "-" }}{{ end -}}
{{- end }}

{{- define "foghorn.selector" -}}
app.kubernetes.io/name: foghorn
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "foghorn.metadata" -}}
name: {{ include "foghorn.name" . }}
namespace: {{ .Release.Namespace | quote }}
labels:
  {{- include "foghorn.selector" . | nindent 2 }}
  app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end }}

{{- define "foghorn.probe" -}}
{{- if .root.Values.clientCertificates -}}
tcpSocket: {port: web}
{{- else -}}
httpGet: {port: web, path: {{ .path }}, scheme: {{ ternary "HTTPS" "HTTP" .root.Values.tls }}}
{{- end }}
{{- end }}
