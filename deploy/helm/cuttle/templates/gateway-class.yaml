{{- if .Values.gatewayClass.create }}
{{- $parameters := deepCopy .Values.gatewayClass.parameters }}
{{- if eq .Values.topology "agent" }}{{ $_ := set $parameters "isolation" "dedicated" }}{{ end }}
{{- if not (include "cuttle.lacksGatewayAPI" .) }}
---
apiVersion: gateway.networking.k8s.io/v1
kind: GatewayClass
metadata:
  name: {{ .Values.config.kubernetes.gateway_class | quote }}
  labels: {{- include "cuttle.selector" (list . "agent") | nindent 4 }}
spec:
  controllerName: gateway.octopus.io/gateway-controller
  {{- /* Even if they are empty: an upgrade that added both could apply the reference first, and stop every Gateway. */}}
  parametersRef: {group: cuttle.dev, kind: GatewayParameters, namespace: {{ .Release.Namespace | quote }}, name: cuttle}
{{- end }}
---
apiVersion: cuttle.dev/v1alpha1
kind: GatewayParameters
metadata: {{- include "cuttle.metadata" (list . "agent" "cuttle") | nindent 2 }}
spec: {{- toYaml $parameters | nindent 2 }}
{{- end }}
