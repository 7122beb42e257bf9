{{- define "cuttle.operator.clusterScopedRules" }}
- apiGroups: [cuttle.dev]
  resources: [installations]
  verbs: [list, watch]
- apiGroups: [cuttle.dev]
  resources: [cuttlestatuses]
  verbs: [get, list, watch, create, patch, delete]
- apiGroups: [cuttle.dev]
  resources: [cuttlestatuses/status]
  verbs: [patch]
- apiGroups: [gateway.networking.k8s.io]
  resources: [gatewayclasses]
  verbs: [list, watch]
{{- end }}

{{- define "cuttle.operator.namespacedRules" }}
- apiGroups: [gateway.networking.k8s.io]
  resources: [gateways, listenersets]
  verbs: [get, list, watch]
- apiGroups: [gateway.networking.k8s.io]
  resources: [gateways/status]
  verbs: [patch]
- apiGroups: [gateway.octopus.io]
  resources: [octopusgateways]
  verbs: [get, list, watch]
- apiGroups: [gateway.octopus.io]
  resources: [octopusgateways/status]
  verbs: [patch]
- apiGroups: [cuttle.dev]
  resources: [gatewayparameters]
  verbs: [list, watch]
# What it creates.
- apiGroups: [""]
  resources: [configmaps, secrets, serviceaccounts, services]
  verbs: [get, list, watch, create, patch, delete]
- apiGroups: [apps]
  resources: [deployments]
  verbs: [get, list, watch, create, patch, delete]
- apiGroups: [autoscaling]
  resources: [horizontalpodautoscalers]
  verbs: [get, list, watch, create, patch, delete]
- apiGroups: [networking.k8s.io]
  resources: [networkpolicies]
  verbs: [get, list, watch, create, patch, delete]
- apiGroups: [policy]
  resources: [poddisruptionbudgets]
  verbs: [get, list, watch, create, patch, delete]
{{- end }}

{{- if .Values.operator.enabled }}
apiVersion: v1
kind: ServiceAccount
metadata: {{- include "cuttle.metadata" (list . "operator" "cuttle-operator") | nindent 2 }}

{{- if .Values.rbac.create }}
{{- $grant := dict "root" . "component" "operator" "account" "cuttle-operator" "name" "cuttle:operator" }}
{{- $clusterRules := include "cuttle.operator.clusterScopedRules" . }}
{{- $namespacedRules := include "cuttle.operator.namespacedRules" . }}

{{- with .Values.config.kubernetes.watch_namespaces }}
{{- range append . $.Release.Namespace | uniq }}
{{- include "cuttle.grant" (merge (dict "namespace" . "rules" $namespacedRules) $grant) }}
{{- end }}
{{- else }}
{{- $clusterRules = print $clusterRules $namespacedRules }}
{{- end }}
{{- include "cuttle.grant" (merge (dict "rules" $clusterRules) $grant) }}

{{- $rules := include "cuttle.leaseRules" "cuttle-operator" }}
{{- include "cuttle.grant" (merge (dict "name" "cuttle:operator-election" "namespace" .Release.Namespace "rules" $rules) $grant) }}
{{- end }}
{{- end }}
