# Each Gateway presents its own client certificate, so one route is served through different
# clusters.
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: edge}
spec:
  gatewayClassName: octopus
  tls: {backend: {clientCertificateRef: {name: a}}}
  listeners:
  - {name: http, port: 80, protocol: HTTP}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: plain}
spec:
  gatewayClassName: octopus
  listeners:
  - {name: http, port: 81, protocol: HTTP}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: broken}
spec:
  gatewayClassName: octopus
  tls: {backend: {clientCertificateRef: {name: gone}}}
  listeners:
  - {name: http, port: 82, protocol: HTTP}
---
apiVersion: v1
kind: Secret
metadata: {name: a}
stringData:
  tls.crt: ${a.crt}
  tls.key: ${a.key}
---
apiVersion: v1
kind: Service
metadata: {name: web}
spec:
  ports:
  - {port: 80}
---
apiVersion: gateway.networking.k8s.io/v1
kind: BackendTLSPolicy
metadata: {name: web}
spec:
  targetRefs: [{group: "", kind: Service, name: web}]
  validation:
    hostname: web.test
    wellKnownCACertificates: System
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: web}
spec:
  parentRefs: [{name: edge}, {name: plain}, {name: broken}]
  rules:
  - backendRefs: [{name: web, port: 80}]
