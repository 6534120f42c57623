{{/*
A disruption budget binds only evictions. The StatefulSet's controller drops Pods whether or not they are members, and
restarts them from the highest number down without looking at the lower ones. So compare an upgrade with the live Pods.
*/}}
{{- define "slugring.checkUpgrade" -}}
{{- $name := include "slugring.name" . -}}
{{- $live := lookup "apps/v1" "StatefulSet" .Release.Namespace $name -}}
{{- $wanted := int .Values.replicas -}}
{{- if and $live .Values.upgradeChecks (gt $wanted 0) -}}
  {{- $restarts := ne (dig "metadata" "annotations" "checksum/pod" "" $live) (include "slugring.pod" . | sha256sum) -}}
  {{- $down := "" -}}
  {{- range $number := until (int $live.spec.replicas) -}}
    {{- $pod := printf "%s-%d" $name $number -}}
    {{- $ready := false -}}
    {{- range lookup "v1" "Pod" $.Release.Namespace $pod | dig "status" "conditions" list -}}
      {{- if and (eq .type "Ready") (eq .status "True") }}{{ $ready = true }}{{ end -}}
    {{- end -}}
    {{- if not $ready -}}
      {{- $down = $pod -}}
    {{- else if ge $number $wanted -}}
      {{- fail (printf "%s still holds links. Run `slugring cluster remove %[1]s`, and lower replicas once it has stopped" $pod) -}}
    {{- else if and $down $restarts -}}
      {{- fail (printf "%s is not ready, and this upgrade would stop %s too. Mend it first, or set upgradeChecks=false" $down $pod) -}}
    {{- end -}}
  {{- end -}}
{{- end -}}
{{- end }}
