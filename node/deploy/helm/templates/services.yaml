apiVersion: v1
kind: Service
metadata:
  name: {{ include "slugring.name" . }}
  labels: {{- include "slugring.labels" . | nindent 4 }}
  {{- with .Values.service.annotations }}
  annotations: {{ toJson . }}
  {{- end }}
spec:
  type: {{ .Values.service.type }}
  {{- with .Values.service.externalTrafficPolicy }}
  externalTrafficPolicy: {{ . }}
  {{- end }}
  selector: {{- include "slugring.selector" . | nindent 4 }}
  ports:
    {{- if include "slugring.https" . }}
    - {name: https, port: 443, targetPort: web}
    - {name: http, port: 80, targetPort: plain}
    {{- else }}
    - {name: http, port: 80, targetPort: web}
    {{- end }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ include "slugring.name" . }}-peers
  labels:
    {{- include "slugring.labels" . | nindent 4 }}
    app.kubernetes.io/component: peers
spec:
  clusterIP: None
  # A node must be found before it can become ready.
  publishNotReadyAddresses: true
  selector: {{- include "slugring.selector" . | nindent 4 }}
  ports:
    - {name: gossip, port: 7946}
    - {name: gossip-udp, port: 7946, protocol: UDP}
    - {name: peer, port: 7947}
    - {name: metrics, port: 7948}
