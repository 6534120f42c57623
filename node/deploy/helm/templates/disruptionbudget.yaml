apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ include "slugring.name" . }}
  labels: {{- include "slugring.labels" . | nindent 4 }}
spec:
  # Any two nodes may be a majority of some link's replicas.
  maxUnavailable: 1
  selector:
    matchLabels: {{- include "slugring.selector" . | nindent 6 }}
