{{- if .Values.ingress.enabled -}}
{{- if not .Values.ingress.hosts }}{{ fail "ingress.hosts needs a host, such as go.example.com" }}{{ end -}}
{{- if include "slugring.https" . }}{{ fail "an ingress ends TLS itself: leave out settings.tls-cert and settings.acme-email, or the ingress" }}{{ end -}}
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: {{ include "slugring.name" . }}
  labels: {{- include "slugring.labels" . | nindent 4 }}
  {{- with .Values.ingress.annotations }}
  annotations: {{ toJson . }}
  {{- end }}
spec:
  {{- with .Values.ingress.className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  {{- with .Values.ingress.tlsSecret }}
  tls:
    - secretName: {{ quote . }}
      hosts: {{ toJson $.Values.ingress.hosts }}
  {{- end }}
  rules:
    {{- range .Values.ingress.hosts }}
    - host: {{ quote . }}
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service:
                name: {{ include "slugring.name" $ }}
                port: {name: http}
    {{- end }}
{{- end }}
