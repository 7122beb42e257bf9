{{- define "cuttle.agent.clusterScopedRules" }}
- apiGroups: [gateway.networking.k8s.io]
  resources: [gatewayclasses]
  verbs: [get, list, watch]
- apiGroups: [gateway.networking.k8s.io]
  resources: [gatewayclasses/status]
  verbs: [patch]
- apiGroups: [""]
  resources: [namespaces]
  verbs: [list, watch]
- apiGroups: [certificates.k8s.io]
  resources: [clustertrustbundles]
  verbs: [get, list, watch]
{{- if include "cuttle.ownIngressClass" . }}
- apiGroups: [networking.k8s.io]
  resources: [ingressclasses]
  verbs: [list, watch]
{{- end }}
# To report the release of Gateway API in the GatewayClass's status.
- apiGroups: [apiextensions.k8s.io]
  resources: [customresourcedefinitions]
  verbs: [get, list, watch]
{{- if .Values.operator.enabled }}
# To learn which Gateway's proxy is calling.
- apiGroups: [authentication.k8s.io]
  resources: [tokenreviews]
  verbs: [create]
{{- end }}
{{- end }}

{{- define "cuttle.agent.namespacedRules" }}
{{- range $group, $kinds := dict
  "gateway.networking.k8s.io" (list "backendtlspolicies" "gateways" "grpcroutes" "httproutes" "listenersets" "tcproutes" "tlsroutes" "udproutes")
  "gateway.networking.x-k8s.io" (list "xbackends" "xbackendtrafficpolicies" "xtelemetrypolicies")
  "inference.networking.k8s.io" (list "inferencepools")
  "gateway.octopus.io" (list "octopusgateways" "octopuspolicies" "octopusroutes" "octopusupstreams")
  "cuttle.dev" (list "trafficpolicies") }}
- apiGroups: [{{ $group }}]
  resources: {{- toYaml $kinds | nindent 4 }}
  verbs: [get, list, watch]
- apiGroups: [{{ $group }}]
  resources:
    {{- range $kinds }}
    - {{ . }}/status
    {{- end }}
  verbs: [patch]
{{- end }}
- apiGroups: [gateway.networking.k8s.io]
  resources: [referencegrants]
  verbs: [list, watch]
- apiGroups: [cuttle.dev]
  resources: [gatewayparameters]
  verbs: [list, watch]
- apiGroups: [discovery.k8s.io]
  resources: [endpointslices]
  verbs: [list, watch]
- apiGroups: [""]
  resources: [services]
  verbs: [list, watch]
- apiGroups: [""]
  resources: [configmaps{{ if or .Values.config.kubernetes.terminate_tls .Values.rbac.policySecrets }}, secrets{{ end }}]
  verbs: [get, list, watch]
{{- if include "cuttle.ownIngressClass" . }}
- apiGroups: [networking.k8s.io]
  resources: [ingresses]
  verbs: [get, list, watch]
- apiGroups: [networking.k8s.io]
  resources: [ingresses/status]
  verbs: [patch]
# An Ingress has no conditions.
- apiGroups: [""]
  resources: [events]
  verbs: [create, patch]
{{- end }}
{{- if .Values.rbac.otherGatewaysPolicies }}
# Other gateways' policies, to warn of those that target Cuttle's routes.
{{- range $group, $kinds := dict
  "agentgateway.dev" "agentgatewaypolicies"
  "gateway.envoyproxy.io" "backendtrafficpolicies, clienttrafficpolicies, envoyextensionpolicies, securitypolicies"
  "gateway.kgateway.dev" "trafficpolicies"
  "gateway.nginx.org" "clientsettingspolicies, ratelimitpolicies"
  "kuadrant.io" "authpolicies, ratelimitpolicies"
  "security.istio.io" "authorizationpolicies, requestauthentications" }}
- apiGroups: [{{ $group }}]
  resources: [{{ $kinds }}]
  verbs: [list]
{{- end }}
{{- end }}
{{- end }}

{{- define "cuttle.agent.podRules" }}
# For the endpoints of InferencePools and XBackends.
- apiGroups: [""]
  resources: [pods]
  verbs: [list, watch]
{{- end }}

{{- define "cuttle.agent.ownNamespaceRules" }}
- apiGroups: [cuttle.dev]
  resources: [gatewayparameters]
  verbs: [list, watch]
- apiGroups: [""]
  resources: [services]
  verbs: [list, watch]
{{- if include "cuttle.ownIngressClass" . }}
# The record of Ingresses' hosts and ports.
- apiGroups: [""]
  resources: [configmaps]
  verbs: [list, watch]
- apiGroups: [""]
  resources: [configmaps]
  resourceNames: [{{ printf "cuttle-%s-ingress" .Values.config.kubernetes.gateway_class | quote }}]
  verbs: [get, create, patch]
{{- end }}
{{- if .Values.operator.enabled }}
- apiGroups: [""]
  resources: [secrets]
  resourceNames: [cuttle-agent-tls]
  verbs: [list, watch]
{{- end }}
{{- end }}

apiVersion: v1
kind: ServiceAccount
metadata: {{- include "cuttle.metadata" (list . "agent" "cuttle") | nindent 2 }}
automountServiceAccountToken: false

{{- if .Values.rbac.create }}
{{- $kubernetes := .Values.config.kubernetes }}
{{- /* Installations that share a cluster differ in their class. */}}
{{- $name := print "cuttle:" $kubernetes.gateway_class ":agent" }}
{{- $grant := dict "root" . "component" "agent" "account" "cuttle" "name" $name }}
{{- $clusterRules := include "cuttle.agent.clusterScopedRules" . }}
{{- $namespacedRules := include "cuttle.agent.namespacedRules" . }}

{{- /* A pod's spec may hold secrets, so this right is given only where it has a use. */}}
{{- $served := .Capabilities.APIVersions }}
{{- $selectsPods := or ($served.Has "inference.networking.k8s.io/v1/InferencePool") ($served.Has "gateway.networking.x-k8s.io/v1alpha1/XBackend") }}
{{- $podRules := include "cuttle.agent.podRules" . }}
{{- range uniq .Values.rbac.podNamespaces }}
{{- include "cuttle.grant" (merge (dict "name" (print $name "-pods") "namespace" . "rules" $podRules) $grant) }}
{{- else }}
{{- $pods := toString .Values.rbac.pods }}
{{- if or (eq $pods "true") (and (eq $pods "auto") $selectsPods) }}
{{- $namespacedRules = print $namespacedRules $podRules }}
{{- end }}
{{- end }}

{{- range uniq $kubernetes.watch_namespaces }}
{{- include "cuttle.grant" (merge (dict "namespace" . "rules" $namespacedRules) $grant) }}
{{- else }}
{{- $clusterRules = print $clusterRules $namespacedRules }}
{{- end }}

{{- if .Values.rbac.clusterScoped }}
{{- include "cuttle.grant" (merge (dict "rules" $clusterRules) $grant) }}
{{- end }}

{{- $rules := include "cuttle.agent.ownNamespaceRules" . }}
{{- include "cuttle.grant" (merge (dict "name" (print $name "-home") "namespace" .Release.Namespace "rules" $rules) $grant) }}

{{- if $kubernetes.leader_election }}
{{- $namespace := $kubernetes.lease_namespace | default .Release.Namespace }}
{{- $rules = include "cuttle.leaseRules" (print "cuttle-" $kubernetes.gateway_class) }}
{{- include "cuttle.grant" (merge (dict "name" (print $name "-election") "namespace" $namespace "rules" $rules) $grant) }}
{{- end }}
{{- end }}
