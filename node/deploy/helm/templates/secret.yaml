{{- if not .Values.existingSecret -}}
{{- $kept := lookup "v1" "Secret" .Release.Namespace (include "slugring.name" .) -}}
apiVersion: v1
kind: Secret
metadata:
  name: {{ include "slugring.name" . }}
  labels: {{- include "slugring.labels" . | nindent 4 }}
  annotations:
    # It outlives an uninstall, as the volumes do.
    helm.sh/resource-policy: keep
data:
  {{- range list "cluster-secret" "admin-token" }}
  {{ . }}: {{ dig "data" . (randAlphaNum 48 | b64enc) $kept | quote }}
  {{- end }}
{{- end }}
