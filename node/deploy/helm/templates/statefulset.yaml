{{- include "slugring.checkUpgrade" . -}}
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: {{ include "slugring.name" . }}
  labels: {{- include "slugring.labels" . | nindent 4 }}
  annotations:
    checksum/pod: {{ include "slugring.pod" . | sha256sum | quote }}
spec:
  replicas: {{ int .Values.replicas }}
  serviceName: {{ include "slugring.name" . }}-peers
  # Founders become ready only together. An upgrade still restarts one Pod at a time.
  podManagementPolicy: Parallel
  updateStrategy: {type: RollingUpdate}
  minReadySeconds: {{ int .Values.minReadySeconds }}
  selector:
    matchLabels: {{- include "slugring.selector" . | nindent 6 }}
  template: {{- include "slugring.pod" . | nindent 4 }}
  volumeClaimTemplates:
    - apiVersion: v1
      kind: PersistentVolumeClaim
      metadata:
        name: data
      spec:
        accessModes: [ReadWriteOnce]
        {{- with .Values.persistence.storageClass }}
        storageClassName: {{ quote . }}
        {{- end }}
        resources:
          requests: {storage: {{ quote .Values.persistence.size }}}
