{{- /* Values that are each valid, and contradict one another. */}}
{{- $isolation := .Values.gatewayClass.parameters.isolation | default "" }}
{{- if and (eq .Values.topology "agent") (eq $isolation "shared") }}
{{- fail "topology is agent, which runs no shared proxy, but gatewayClass.parameters.isolation is shared. Change one of them." }}
{{- end }}
{{- if not .Values.operator.enabled }}
{{- if eq .Values.topology "agent" }}
{{- fail "topology is agent, so only the operator would start proxies, but operator.enabled is false. Change one of them." }}
{{- end }}
{{- if eq $isolation "dedicated" }}
{{- fail "gatewayClass.parameters.isolation is dedicated, which needs the operator, but operator.enabled is false. Change one of them." }}
{{- end }}
{{- end }}
{{- if and .Values.gatewayClass.parameters (not .Values.gatewayClass.create) }}
{{- fail "gatewayClass.parameters is set, but gatewayClass.create is false. Give your own GatewayClass a parametersRef instead." }}
{{- end }}
{{- if not .Values.rbac.clusterScoped }}
{{- if or .Values.operator.enabled (not .Values.config.kubernetes.watch_namespaces) }}
{{- fail "rbac.clusterScoped is false, so set config.kubernetes.watch_namespaces, and set operator.enabled to false." }}
{{- end }}
{{- end }}
{{- if and .Values.autoscaling.enabled (gt (int .Values.autoscaling.minReplicas) (int .Values.autoscaling.maxReplicas)) }}
{{- fail "autoscaling.minReplicas is more than autoscaling.maxReplicas." }}
{{- end }}
