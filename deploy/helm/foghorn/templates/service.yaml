apiVersion: v1
kind: Service
metadata:
  {{- include "foghorn.metadata" . | nindent 2 }}
spec:
  selector:
    {{- include "foghorn.selector" . | nindent 4 }}
  ports: [{name: web, port: 3000, targetPort: web}]
