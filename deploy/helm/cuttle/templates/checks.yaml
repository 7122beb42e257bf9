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
{{- if include "cuttle.ownIngressClass" . }}
{{- if eq (int .Values.ingress.httpPort) (int .Values.ingress.httpsPort) }}
{{- fail "ingress.httpPort and ingress.httpsPort are the same." }}
{{- end }}
{{- if and .Values.ingress.ingressClass.default (not (and .Values.ingress.ingressClass.create .Values.rbac.clusterScoped)) }}
{{- fail "ingress.ingressClass.default is true, but the chart creates no IngressClass. Set ingress.watchWithoutClass instead." }}
{{- end }}
{{- $watched := .Values.config.kubernetes.watch_namespaces }}
{{- range $name, $value := pick .Values.ingress "configMap" "tcpServices" "udpServices" "defaultCertificate" "defaultBackend" }}
{{- if and $value $watched (not (has (dir $value) $watched)) }}
{{- fail (printf "ingress.%s is in the namespace %s, so add that to config.kubernetes.watch_namespaces." $name (dir $value)) }}
{{- end }}
{{- end }}
{{- if and .Values.ingress.defaultCertificate (not (or .Values.config.kubernetes.terminate_tls .Values.rbac.policySecrets)) }}
{{- fail "ingress.defaultCertificate is a Secret, which the agent may not read. Set config.kubernetes.terminate_tls." }}
{{- end }}
{{- else if (.Values.ingress).classes }}
{{- fail "ingress.classes is set, but ingress.enabled is false or topology is agent, so no Ingress would be served. Change one of them." }}
{{- end }}
