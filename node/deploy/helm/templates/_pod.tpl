{{/* Settings are flags and not variables, so that a node refuses a misspelt one. */}}
{{- define "slugring.flags" -}}
{{- $settings := deepCopy .Values.settings -}}
{{- if and .Values.ingress.enabled .Values.ingress.hosts (not (get $settings "base-url")) -}}
  {{- $_ := set $settings "base-url" (print (empty .Values.ingress.tlsSecret | ternary "http://" "https://") (first .Values.ingress.hosts)) -}}
{{- end -}}
{{- $own := list "data-dir" "listen" "http-listen" "gossip-listen" "peer-listen" "metrics-listen" "name" "zone" "advertise"
  "join" "join-only" "bootstrap-expect" "cluster-secret-file" "admin-token-file" -}}
{{- range $flag, $value := $settings -}}
  {{- if has $flag $own -}}
    {{- fail (printf "settings.%s: the chart sets this flag itself" $flag) -}}
  {{- else if or (hasSuffix "-secret" $flag) (hasSuffix "-token" $flag) -}}
    {{- fail (printf "settings.%s would show in every Pod's description: use existingSecret, or envFrom with a Secret" $flag) -}}
  {{- else if kindIs "slice" $value -}}
    {{- $value = join "," $value -}}
  {{- else if kindIs "float64" $value -}}
    {{- /* Or a million would be 1e+06. */ -}}
    {{- $value = toJson $value -}}
  {{- end -}}
  {{- if not (kindIs "invalid" $value) }}
- {{ printf "--%s=%v" $flag $value | replace "$" "$$" | quote }}
  {{- end -}}
{{- end -}}
{{- end }}

{{/* Nothing here depends on the number of replicas, so changing that restarts no Pod. */}}
{{- define "slugring.pod" -}}
{{- $https := include "slugring.https" . -}}
{{- $scheme := empty $https | ternary "HTTP" "HTTPS" -}}
metadata:
  labels:
    {{- include "slugring.selector" . | nindent 4 }}
    {{- with .Values.podLabels }}{{ toYaml . | nindent 4 }}{{ end }}
  {{- with .Values.podAnnotations }}
  annotations: {{ toJson . }}
  {{- end }}
spec:
  serviceAccountName: {{ include "slugring.name" . }}
  automountServiceAccountToken: false
  # A Service named slugring would set SLUGRING_ variables.
  enableServiceLinks: false
  terminationGracePeriodSeconds: 60
  securityContext: {{ toJson .Values.podSecurityContext }}
  {{- range $field, $value := pick .Values "imagePullSecrets" "nodeSelector" "tolerations" "affinity" "priorityClassName" }}
  {{- if $value }}
  {{ $field }}: {{ toJson $value }}
  {{- end }}
  {{- end }}
  topologySpreadConstraints:
    {{- range $key, $rule := dict "topology.kubernetes.io/zone" .Values.spread.zones "kubernetes.io/hostname" .Values.spread.machines }}
    - topologyKey: {{ $key }}
      maxSkew: 1
      whenUnsatisfiable: {{ $rule }}
      labelSelector:
        matchLabels: {{- include "slugring.selector" $ | nindent 10 }}
    {{- end }}
  containers:
    - name: slugring
      image: {{ printf "%s:%v" .Values.image.repository (.Values.image.tag | default .Chart.AppVersion) | quote }}
      imagePullPolicy: {{ .Values.image.pullPolicy }}
      args:
        - serve
        - --data-dir=/data/slugring
        - --listen=:8080
        {{- if $https }}
        - --http-listen=:8079
        {{- end }}
        - --gossip-listen=:7946
        - --peer-listen=:7947
        - --metrics-listen=:7948
        - --cluster-secret-file=/etc/slugring/cluster-secret
        - --admin-token-file=/etc/slugring/admin-token
        {{- include "slugring.flags" . | trim | nindent 8 }}
      envFrom:
        - configMapRef: {name: {{ include "slugring.name" . }}-join}
        {{- with .Values.envFrom }}{{ toYaml . | nindent 8 }}{{ end }}
      env:
        - name: SLUGRING_NAME
          valueFrom: {fieldRef: {fieldPath: metadata.name}}
        - name: SLUGRING_ADVERTISE
          valueFrom: {fieldRef: {fieldPath: status.podIP}}
        # Kubernetes 1.35 and later copy this label from the machine to the Pod.
        - name: SLUGRING_ZONE
          valueFrom: {fieldRef: {fieldPath: "metadata.labels['topology.kubernetes.io/zone']"}}
        # For commands such as `kubectl exec POD -- slugring cluster status`.
        - name: SLUGRING_TOKEN_FILE
          value: /etc/slugring/admin-token
        {{- with .Values.env }}{{ toYaml . | nindent 8 }}{{ end }}
      ports:
        - {name: web, containerPort: 8080}
        {{- if $https }}
        - {name: plain, containerPort: 8079}
        {{- end }}
        - {name: gossip, containerPort: 7946}
        - {name: gossip-udp, containerPort: 7946, protocol: UDP}
        - {name: peer, containerPort: 7947}
        - {name: metrics, containerPort: 7948}
      # Only readiness waits for the cluster: a restart would not help a node that copies its share or is cut off.
      startupProbe:
        httpGet: {path: /healthz, port: web, scheme: {{ $scheme }}}
        periodSeconds: 2
        timeoutSeconds: 2
        failureThreshold: 300
      livenessProbe:
        httpGet: {path: /healthz, port: web, scheme: {{ $scheme }}}
        periodSeconds: 10
        timeoutSeconds: 5
        failureThreshold: 6
      readinessProbe:
        httpGet: {path: /readyz, port: web, scheme: {{ $scheme }}}
        periodSeconds: 2
        timeoutSeconds: 2
      resources: {{ toJson .Values.resources }}
      securityContext: {{ toJson .Values.securityContext }}
      volumeMounts:
        - {name: data, mountPath: /data}
        - {name: secrets, mountPath: /etc/slugring, readOnly: true}
        - {name: tmp, mountPath: /tmp}
        {{- with .Values.volumeMounts }}{{ toYaml . | nindent 8 }}{{ end }}
  volumes:
    - name: secrets
      secret:
        secretName: {{ include "slugring.secretName" . }}
        defaultMode: 288 # 0440
        items:
          - {key: cluster-secret, path: cluster-secret}
          - {key: admin-token, path: admin-token}
    - name: tmp
      emptyDir: {}
    {{- with .Values.volumes }}{{ toYaml . | nindent 4 }}{{ end }}
{{- end }}
