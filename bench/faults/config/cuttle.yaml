apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: bench}
spec:
  gatewayClassName: octopus
  listeners:
    - {name: http1, protocol: HTTP, port: 8080}
    - {name: http2, protocol: HTTP, port: 8081}
{{- range .Services}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: {{.Name}}}
spec:
  parentRefs: [{name: bench}]
  rules:
    - matches:
        - path: {value: /{{.Name}}}
          {{- if .Regex}}
          headers: [{name: x-text, type: RegularExpression, value: '{{.Regex}}'}]
          {{- end}}
      backendRefs: [{name: {{.Name}}, port: {{.Port}}}]
---
apiVersion: v1
kind: Service
metadata: {name: {{.Name}}}
spec:
  ports: [{name: http, port: {{.Port}}{{if .HTTP2}}, appProtocol: kubernetes.io/h2c{{end}}}]
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata:
  name: {{.Name}}
  labels: {kubernetes.io/service-name: {{.Name}}}
addressType: IPv4
ports: [{name: http, port: {{.Port}}}]
endpoints:
  {{- range .IPs}}
  - addresses: [{{.}}]
  {{- end}}
{{- if .Encoding}}
---
apiVersion: cuttle.dev/v1alpha1
kind: TrafficPolicy
metadata: {name: {{.Name}}}
spec:
  targetRefs: [{kind: HTTPRoute, name: {{.Name}}}]
  defaults:
    compression: {algorithms: [{{.Encoding}}]}
{{- end}}
{{- end}}
