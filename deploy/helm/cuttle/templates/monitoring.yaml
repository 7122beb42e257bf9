{{- if .Values.serviceMonitor.enabled }}
{{- $ports := dict "agent-admin" 9901 }}
{{- if eq .Values.topology "edge" }}{{ $_ := set $ports "proxy-admin" 9904 }}{{ end }}
{{- $metadata := include "cuttle.metadata" (list . "metrics" "cuttle-metrics") }}
{{- if .Values.serviceMonitor.createToken }}
---
apiVersion: v1
kind: Secret
metadata: {{- $metadata | nindent 2 }}
data:
  {{- $secret := lookup "v1" "Secret" .Release.Namespace "cuttle-metrics" }}
  token: {{ dig "data" "token" (randAlphaNum 32 | b64enc) $secret }}
{{- end }}
---
apiVersion: v1
kind: Service
metadata: {{- $metadata | nindent 2 }}
spec:
  clusterIP: None
  publishNotReadyAddresses: true
  selector: {{- include "cuttle.selector" (list . "agent") | nindent 4 }}
  ports:
    {{- range $name, $port := $ports }}
    - {name: {{ $name }}, port: {{ $port }}}
    {{- end }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata: {{- mergeOverwrite (fromYaml $metadata) (dict "labels" .Values.serviceMonitor.labels) | toYaml | nindent 2 }}
spec:
  selector:
    matchLabels: {{- include "cuttle.selector" (list . "metrics") | nindent 6 }}
  endpoints:
    {{- range $name, $_ := $ports }}
    - {port: {{ $name }}, path: /metrics, interval: {{ $.Values.serviceMonitor.interval }},
       authorization: {credentials: {name: cuttle-metrics, key: token}}}
    {{- end }}
{{- end }}
