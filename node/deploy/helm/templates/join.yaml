{{- $name := include "slugring.name" . -}}
{{- $founders := min 3 (max 1 (int .Values.replicas)) | int -}}
{{- $addresses := list -}}
{{- range until $founders -}}
  {{- $addresses = append $addresses (printf "%s-%d.%[1]s-peers.%[3]s.svc:7946" $name . $.Release.Namespace) -}}
{{- end -}}
{{- $joinOnly := toString .Values.joinOnly -}}
{{- if eq $joinOnly "auto" -}}
  {{- $ready := lookup "apps/v1" "StatefulSet" .Release.Namespace $name | dig "status" "readyReplicas" 0 -}}
  {{- $before := lookup "v1" "ConfigMap" .Release.Namespace (print $name "-join") | dig "data" "SLUGRING_JOIN_ONLY" "" -}}
  {{- $joinOnly = or (gt (int $ready) 0) (eq $before "true") -}}
{{- end -}}
# How an empty node finds its cluster. Members need none of it to change, so a change here restarts no Pod.
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $name }}-join
  labels: {{- include "slugring.labels" . | nindent 4 }}
data:
  # Founding needs an answer from each of these, so later Pods can never found a cluster among themselves.
  SLUGRING_JOIN: {{ join "," $addresses | quote }}
  SLUGRING_BOOTSTRAP_EXPECT: {{ quote $founders }}
  SLUGRING_JOIN_ONLY: {{ quote $joinOnly }}
