{{- if .Values.serviceMonitor.enabled -}}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ include "slugring.name" . }}
  labels:
    {{- include "slugring.labels" . | nindent 4 }}
    {{- with .Values.serviceMonitor.labels }}{{ toYaml . | nindent 4 }}{{ end }}
spec:
  # The alert rules expect job="slugring".
  jobLabel: app.kubernetes.io/name
  selector:
    matchLabels:
      {{- include "slugring.selector" . | nindent 6 }}
      app.kubernetes.io/component: peers
  endpoints:
    - port: metrics
      interval: {{ .Values.serviceMonitor.interval }}
      # A Pod's name outlasts its address.
      relabelings:
        - {action: replace, sourceLabels: [__meta_kubernetes_pod_name], targetLabel: instance}
{{- end }}
