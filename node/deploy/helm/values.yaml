# docs/kubernetes.md is the guide.

# The number of nodes. Raise it to add some. Lower it only after `slugring cluster remove`.
replicas: 3

image:
  repository: slugring
  # The default is the chart's appVersion.
  tag: ""
  pullPolicy: IfNotPresent
imagePullSecrets: []

# Flags of `slugring serve`, without their dashes. A list is joined with commas.
settings:
  anonymous: false
  log-format: json
  # Long enough for proxies to learn that a Pod is stopping before its port closes.
  shutdown-delay: 5s

# A Secret with the keys cluster-secret and admin-token. Without one the chart makes its own, and keeps it.
# Set it if the chart is rendered away from the cluster, as Argo CD does: each rendering would make new secrets.
existingSecret: ""

# More variables, such as SLUGRING_OIDC_CLIENT_SECRET or AWS_SECRET_ACCESS_KEY, in a container's own syntax.
env: []
envFrom: []
# More volumes, for the files that settings name.
volumes: []
volumeMounts: []

# Whether empty nodes are forbidden to found a cluster. With auto they are, from the first upgrade that finds a ready Pod.
joinOnly: auto

# Refuse an upgrade that would stop a member while another is down, or drop a member that was not removed.
upgradeChecks: true

# Kubernetes cannot change these once the StatefulSet exists.
persistence:
  size: 10Gi
  storageClass: ""

# A node sizes its caches from the memory limit.
resources:
  requests: {cpu: 250m, memory: 1Gi}
  limits: {memory: 1Gi}

# How evenly Pods must be spread: DoNotSchedule, or ScheduleAnyway for a preference.
# DoNotSchedule over zones needs the label topology.kubernetes.io/zone on the machines.
spread:
  zones: ScheduleAnyway
  machines: ScheduleAnyway

# How long a restarted node is ready, and catches up, before a rolling upgrade stops the next.
minReadySeconds: 10

service:
  type: ClusterIP
  annotations: {}
  # Local keeps visitors' addresses behind a LoadBalancer or a NodePort.
  externalTrafficPolicy: ""

ingress:
  enabled: false
  className: ""
  annotations: {}
  # The first is the default of base-url. List each registered domain too.
  hosts: []
  # The Secret with the certificate of those hosts.
  tlsSecret: ""

# For the Prometheus Operator.
serviceMonitor:
  enabled: false
  interval: 15s
  labels: {}

serviceAccount:
  # Such as the role that may write backups to S3.
  annotations: {}

# These meet the "restricted" Pod Security Standard. On OpenShift, set the three ids to null.
podSecurityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  fsGroup: 65532
  fsGroupChangePolicy: OnRootMismatch
  seccompProfile: {type: RuntimeDefault}
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}

podAnnotations: {}
podLabels: {}
nodeSelector: {}
tolerations: []
affinity: {}
priorityClassName: ""
