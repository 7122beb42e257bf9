{{- $class := include "cuttle.ownIngressClass" . }}
{{- if and $class .Values.ingress.ingressClass.create .Values.rbac.clusterScoped }}
apiVersion: networking.k8s.io/v1
kind: IngressClass
metadata:
  name: {{ $class | quote }}
  labels: {{- include "cuttle.selector" (list . "agent") | nindent 4 }}
  {{- if .Values.ingress.ingressClass.default }}
  annotations: {ingressclass.kubernetes.io/is-default-class: "true"}
  {{- end }}
spec:
  controller: cuttle.dev/ingress-controller
{{- end }}
