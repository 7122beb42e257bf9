# A broken policy gives 500, never plain text. One that no route uses has no ancestors of ours.
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: edge}
spec:
  gatewayClassName: octopus
  listeners:
  - {name: http, port: 80, protocol: HTTP}
---
apiVersion: v1
kind: Service
metadata: {name: web}
spec:
  ports:
  - {port: 80}
---
apiVersion: v1
kind: Service
metadata: {name: idle}
spec:
  ports:
  - {port: 80}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: second}
spec:
  gatewayClassName: internal
  listeners:
  - {name: http, port: 80, protocol: HTTP}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: web}
spec:
  parentRefs: [{name: edge}]
  rules:
  - backendRefs: [{name: web, port: 80}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: BackendTLSPolicy
metadata: {name: web}
spec:
  targetRefs: [{group: "", kind: Service, name: web}]
  validation:
    hostname: web.test
    caCertificateRefs: [{group: "", kind: ConfigMap, name: gone}, {group: "", kind: Bundle, name: ca}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: BackendTLSPolicy
metadata: {name: idle}
spec:
  targetRefs: [{group: "", kind: Service, name: idle}]
  validation:
    hostname: idle.test
    wellKnownCACertificates: example.com/roots
status:
  ancestors:
  - controllerName: gateway.octopus.io/gateway-controller
    ancestorRef: {kind: Gateway, namespace: default, name: edge}
  - controllerName: gateway.octopus.io/gateway-controller
    ancestorRef: {kind: Gateway, namespace: default, name: second}
