{{/* Takes (list ROOT COMPONENT). */}}
{{- define "cuttle.selector" -}}
app.kubernetes.io/name: cuttle
app.kubernetes.io/instance: {{ (first .).Release.Name | quote }}
app.kubernetes.io/component: {{ last . }}
{{- end }}

{{/* The metadata of a namespaced object. Takes (list ROOT COMPONENT NAME), and maybe a namespace. */}}
{{- define "cuttle.metadata" -}}
name: {{ index . 2 | quote }}
namespace: {{ eq (len .) 4 | ternary (last .) (first .).Release.Namespace | quote }}
labels: {{- include "cuttle.selector" (slice . 0 2) | nindent 2 }}
{{- end }}

{{/* The release's own class of Ingresses. Empty if it serves none. Values reused from an older release have no `ingress`. */}}
{{- define "cuttle.ownIngressClass" -}}
{{- if and (.Values.ingress).enabled (ne .Values.topology "agent") }}
{{- /* Installations that share a cluster differ in their gateway class. */}}
{{- $gatewayClass := .Values.config.kubernetes.gateway_class }}
{{- .Values.ingress.ingressClass.name | default (eq $gatewayClass "octopus" | ternary "cuttle" $gatewayClass) }}
{{- end }}
{{- end }}

{{/* The config file: `config`, over the keys that follow from `ingress`. */}}
{{- define "cuttle.config" -}}
{{- $kubernetes := dict "ingress_classes" list }}
{{- with include "cuttle.ownIngressClass" . }}
{{- $section := dict }}
{{- range $name, $value := omit $.Values.ingress "enabled" "ingressClass" "classes" }}
{{- if or $value (kindIs "bool" $value) }}{{ $_ := set $section (snakecase $name) $value }}{{ end }}
{{- end }}
{{- $kubernetes = dict "ingress_classes" (prepend (default list $.Values.ingress.classes) . | uniq) "ingress" $section }}
{{- end }}
{{- mergeOverwrite (dict "kubernetes" $kubernetes) (deepCopy .Values.config) | toYaml }}
{{- end }}

{{/* Not empty if the cluster is known to lack Gateway API. Without a cluster, Helm knows of no kind at all. */}}
{{- define "cuttle.lacksGatewayAPI" -}}
{{- $served := .Capabilities.APIVersions }}
{{- if and ($served.Has "apps/v1/Deployment") (not ($served.Has "gateway.networking.k8s.io/v1/GatewayClass")) }}true{{ end }}
{{- end }}

{{/* A container's image. */}}
{{- define "cuttle.image" -}}
image: {{ printf "%s:%s" .Values.image.repository .Values.image.tag | quote }}
imagePullPolicy: {{ .Values.image.pullPolicy }}
{{- end }}

{{/* Those entries of a dict that are not empty. */}}
{{- define "cuttle.fields" -}}
{{- $fields := dict }}
{{- range $key, $value := . }}{{ if $value }}{{ $_ := set $fields $key $value }}{{ end }}{{ end }}
{{- if $fields }}{{ toYaml $fields }}{{ end }}
{{- end }}

{{/* A container's variables. Takes the user's, which replace ours of the same name. */}}
{{- define "cuttle.env" -}}
{{- $ours := dict "CUTTLE_MEMORY_LIMIT" (dict "resourceFieldRef" (dict "resource" "limits.memory" "divisor" "1")) }}
{{- $_ := set $ours "CUTTLE_NODE_NAME" (dict "fieldRef" (dict "fieldPath" "spec.nodeName")) }}
{{- $_ := set $ours "CUTTLE_ZONE" (dict "fieldRef" (dict "fieldPath" "metadata.labels['topology.kubernetes.io/zone']")) }}
{{- range . }}{{ $_ := unset $ours .name }}{{ end }}
{{- $env := list }}
{{- range $name, $source := $ours }}{{ $env = append $env (dict "name" $name "valueFrom" $source) }}{{ end -}}
env: {{- concat $env (default (list) .) | toYaml | nindent 2 }}
{{- end }}

{{/* Takes a port's name. A busy container gets time to answer before it is killed. */}}
{{- define "cuttle.liveness" -}}
livenessProbe:
  httpGet: {path: /livez, port: {{ . }}}
  periodSeconds: 10
  timeoutSeconds: 5
  failureThreshold: 6
{{- end }}

{{/* Not empty if the edge Service takes traffic from outside the cluster. */}}
{{- define "cuttle.isExternal" -}}
{{- if and (ne .Values.topology "agent") (or (ne .Values.service.type "ClusterIP") .Values.service.spec.externalIPs) }}true{{ end }}
{{- end }}

{{/* Takes a port's name. */}}
{{- define "cuttle.probes" -}}
startupProbe:
  httpGet: {path: /startupz, port: {{ . }}}
  periodSeconds: 1
  timeoutSeconds: 5
  failureThreshold: 600
readinessProbe:
  httpGet: {path: /readyz, port: {{ . }}}
  # It must fail within the pre-stop delay, or kube-proxy could send connections to closed ports.
  periodSeconds: 1
  timeoutSeconds: 5
{{ include "cuttle.liveness" . }}
{{- end }}

{{/* Time for the config file's two drain periods, which look like "1m 30s", and 5 s more to exit. */}}
{{- define "cuttle.graceSeconds" -}}
{{- $units := dict "ms" 1 "s" 1000 "m" 60000 "h" 3600000 }}
{{- $both := cat .Values.config.gateway.pre_stop_delay .Values.config.gateway.shutdown_timeout }}
{{- $milliseconds := 5999 }}
{{- range regexFindAll "[0-9]+(ms|s|m|h)" $both -1 }}
{{- $milliseconds = add $milliseconds (mul (regexFind "[0-9]+" . | atoi) (regexFind "[a-z]+" . | get $units)) }}
{{- end }}
{{- div $milliseconds 1000 }}
{{- end }}

{{/*
A Role with its binding, or a ClusterRole with its. Takes a dict of root, component, account, name,
rules (as text) and, for a Role, namespace.
*/}}
{{- define "cuttle.grant" }}
{{- $kind := empty .namespace | ternary "ClusterRole" "Role" }}
{{- $metadata := include "cuttle.metadata" (list .root .component .name (default "" .namespace)) | fromYaml }}
{{- $metadata = include "cuttle.fields" $metadata }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata: {{- $metadata | nindent 2 }}
rules: {{- .rules | trim | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata: {{- $metadata | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ $kind }}, name: {{ .name | quote }}}
subjects:
  - {kind: ServiceAccount, name: {{ .account }}, namespace: {{ .root.Release.Namespace | quote }}}
{{- end }}

{{/* The rules for holding a Lease. Takes its name. */}}
{{- define "cuttle.leaseRules" }}
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  verbs: [create]
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  resourceNames: [{{ . | quote }}]
  verbs: [get, update]
{{- end }}
