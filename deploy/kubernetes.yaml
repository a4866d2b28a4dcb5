# Build the image from the Dockerfile, and create the Secret first:
#   kubectl create secret generic foghorn --from-file=client.properties --from-file=web.yaml
apiVersion: v1
kind: ConfigMap
metadata: {name: foghorn}
data:
  foghorn.yaml: |
    web_config: /etc/foghorn-secrets/web.yaml
    clusters:
      - name: main
        brokers: kafka:9092
        command_config: /etc/foghorn-secrets/client.properties
---
apiVersion: v1
kind: Service
metadata: {name: foghorn}
spec:
  selector: {app: foghorn}
  ports: [{name: web, port: 3000}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: foghorn}
spec:
  serviceName: foghorn
  replicas: 1
  selector:
    matchLabels: {app: foghorn}
  template:
    metadata:
      labels: {app: foghorn}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false # or a Service named foghorn or kafka would set variables that look like settings
      securityContext: {runAsNonRoot: true, runAsUser: 65532, fsGroup: 65532, seccompProfile: {type: RuntimeDefault}}
      containers:
        - name: foghorn
          image: foghorn:0.1.0
          args: [serve, --config, /etc/foghorn/foghorn.yaml, --log-format, json]
          ports: [{name: web, containerPort: 3000}]
          # The login covers /-/ready too, so the probes only connect.
          readinessProbe: {tcpSocket: {port: web}}
          livenessProbe: {tcpSocket: {port: web}, initialDelaySeconds: 60}
          resources:
            requests: {cpu: 50m, memory: 256Mi}
            limits: {memory: 1Gi}
          securityContext: {allowPrivilegeEscalation: false, readOnlyRootFilesystem: true, capabilities: {drop: [ALL]}}
          volumeMounts:
            - {name: data, mountPath: /data}
            - {name: config, mountPath: /etc/foghorn}
            - {name: secrets, mountPath: /etc/foghorn-secrets}
      volumes:
        - {name: config, configMap: {name: foghorn}}
        - {name: secrets, secret: {secretName: foghorn}}
  volumeClaimTemplates:
    - metadata: {name: data}
      spec:
        accessModes: [ReadWriteOnce]
        resources: {requests: {storage: 2Gi}}
