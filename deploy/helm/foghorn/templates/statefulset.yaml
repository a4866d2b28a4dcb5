apiVersion: apps/v1
kind: StatefulSet
metadata:
  {{- include "foghorn.metadata" . | nindent 2 }}
spec:
  serviceName: {{ include "foghorn.name" . }}
  replicas: 1 # each would have its own silences and sessions, and send its own alerts
  selector:
    matchLabels:
      {{- include "foghorn.selector" . | nindent 6 }}
  template:
    metadata:
      labels:
        {{- include "foghorn.selector" . | nindent 8 }}
      annotations:
        # Only these settings need a restart.
        checksum/fixed-settings: {{ pick .Values.config "history" "web_config" "external_url" | toJson | sha256sum | quote }}
        {{- with .Values.podAnnotations }}{{ toYaml . | nindent 8 }}{{ end }}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false # or a Service named foghorn or kafka would set variables that look like settings
      serviceAccountName: {{ .Values.serviceAccountName | quote }}
      imagePullSecrets: {{ toJson .Values.image.pullSecrets }}
      nodeSelector: {{ toJson .Values.nodeSelector }}
      tolerations: {{ toJson .Values.tolerations }}
      securityContext: {runAsNonRoot: true, runAsUser: 65532, fsGroup: 65532, seccompProfile: {type: RuntimeDefault}}
      containers:
        - name: foghorn
          image: {{ printf "%s:%s" .Values.image.repository (.Values.image.tag | default .Chart.AppVersion | toString) | quote }}
          args: [serve, --config, /etc/foghorn/foghorn.yaml, --log-format, json{{ if .Values.allowAnonymous }}, --allow-anonymous{{ end }}]
          env: {{ toJson .Values.env }}
          ports: [{name: web, containerPort: 3000}]
          readinessProbe:
            {{- include "foghorn.probe" (dict "root" . "path" "/-/ready") | nindent 12 }}
          livenessProbe:
            initialDelaySeconds: 60
            {{- include "foghorn.probe" (dict "root" . "path" "/-/healthy") | nindent 12 }}
          resources: {{ toJson .Values.resources }}
          securityContext: {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: config, mountPath: /etc/foghorn} # with a subPath it would never be renewed
            {{- if .Values.existingSecret }}
            - {name: secrets, mountPath: /etc/foghorn-secrets}
            {{- end }}
      volumes:
        - {name: config, configMap: {name: {{ include "foghorn.name" . }}}}
        {{- with .Values.existingSecret }}
        - {name: secrets, secret: {secretName: {{ quote . }}}}
        {{- end }}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        {{- with .Values.storage.className }}
        storageClassName: {{ quote . }}
        {{- end }}
        resources: {requests: {storage: {{ quote .Values.storage.size }}}}
