# Build the image from the Dockerfile, and push it to a registry of your own.
image:
  repository: foghorn
  tag: "" # the chart's appVersion if empty
  pullSecrets: []

# foghorn.yaml. A change is picked up without a restart. It needs a cluster,
# and a login under `access` or `web_config` unless allowAnonymous is true.
config: {}

# Anyone who can reach the Service may look.
allowAnonymous: false

# A Secret of yours. Each key is a file in /etc/foghorn-secrets, which config can name,
# or refer to as ${file:/etc/foghorn-secrets/KEY}.
existingSecret: ""

# Set this if web_config turns TLS on. With client certificates too, the probes only connect.
tls: false
clientCertificates: false

storage:
  size: 2Gi # each cluster's history takes up to 1 GiB
  className: ""

resources:
  requests: {cpu: 50m, memory: 256Mi}
  limits: {memory: 1Gi}

env: []
podAnnotations: {}
nodeSelector: {}
tolerations: []
# One of yours, as for MSK's IAM login.
serviceAccountName: ""

# These two need the Prometheus Operator.
serviceMonitor:
  enabled: false
  labels: {}
  interval: 30s
  tokenKey: "" # the key of existingSecret that holds a token from config.access.tokens
  tlsConfig: {}
rules:
  enabled: false
  labels: {}
  findings: true # false if Foghorn sends its findings to Alertmanager itself
