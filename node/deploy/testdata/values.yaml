# The chart's optional values, for the API server to check.
replicas: 1
image: {repository: registry.test/slugring, tag: 2}
imagePullSecrets: [{name: registry}]
existingSecret: mine
settings:
  allow-scheme: [mailto, ftp]
  viral-rate: 1000000
  trusted-proxies: [10.0.0.0/8]
env: [{name: AWS_EC2_METADATA_DISABLED, value: "true"}]
envFrom: [{secretRef: {name: variables}}]
volumes: [{name: tls, secret: {secretName: mine}}]
volumeMounts: [{name: tls, mountPath: /tls}]
spread: {zones: DoNotSchedule, machines: DoNotSchedule}
service: {type: NodePort, externalTrafficPolicy: Local, annotations: {a: b}}
ingress:
  enabled: true
  className: haproxy
  annotations: {a: b}
  hosts: [go.example.com, brand.example]
  tlsSecret: certificate
serviceMonitor: {enabled: true, labels: {release: prometheus}}
serviceAccount: {annotations: {a: b}}
podAnnotations: {a: b}
podLabels: {a: b}
nodeSelector: {topology.kubernetes.io/zone: b}
tolerations: [{operator: Exists}]
