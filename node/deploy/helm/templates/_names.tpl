{{/* A StatefulSet's name has room for 52 characters, since a label holds it with a hash. */}}
{{- define "slugring.name" -}}
{{- $name := contains "slugring" .Release.Name | ternary .Release.Name (print .Release.Name "-slugring") -}}
{{- $name | replace "." "-" | trunc 52 | trimSuffix "-" -}}
{{- end }}

{{- define "slugring.secretName" -}}
{{- .Values.existingSecret | default (include "slugring.name" .) -}}
{{- end }}

{{- define "slugring.selector" -}}
app.kubernetes.io/name: slugring
app.kubernetes.io/instance: {{ .Release.Name | quote }}
{{- end }}

{{- define "slugring.labels" -}}
{{ include "slugring.selector" . }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
helm.sh/chart: {{ print .Chart.Name "-" .Chart.Version | replace "+" "_" }}
{{- end }}

{{/* Not empty if the nodes end TLS themselves. */}}
{{- define "slugring.https" -}}
{{- if or (get .Values.settings "tls-cert") (get .Values.settings "acme-email") }}true{{ end -}}
{{- end }}
