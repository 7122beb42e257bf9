# A policy for a port beats one for the Service, and of two for one target the older wins.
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
  - {name: one, port: 1}
  - {name: two, port: 2}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: ca}
data:
  ca.crt: ${a.crt}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: web}
spec:
  parentRefs: [{name: edge}]
  rules:
  - backendRefs:
    - {name: web, port: 1}
    - {name: web, port: 2}
---
apiVersion: gateway.networking.k8s.io/v1
kind: BackendTLSPolicy
metadata: {name: whole, creationTimestamp: "2026-01-01T00:00:00Z"}
spec:
  targetRefs: [{group: "", kind: Service, name: web}]
  validation:
    hostname: whole.test
    caCertificateRefs: [{group: "", kind: ConfigMap, name: ca}]
    subjectAltNames: [{type: Hostname, hostname: "*.test"}, {type: URI, uri: "spiffe://test/web"}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: BackendTLSPolicy
metadata: {name: late, creationTimestamp: "2026-01-02T00:00:00Z"}
spec:
  targetRefs: [{group: "", kind: Service, name: web}]
  validation:
    hostname: late.test
    caCertificateRefs: [{group: "", kind: ConfigMap, name: ca}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: BackendTLSPolicy
metadata: {name: port, creationTimestamp: "2026-01-03T00:00:00Z"}
spec:
  targetRefs: [{group: "", kind: Service, name: web, sectionName: two}]
  validation:
    hostname: port.test
    wellKnownCACertificates: System
---
apiVersion: gateway.networking.k8s.io/v1
kind: BackendTLSPolicy
metadata: {name: typo}
spec:
  targetRefs: [{group: "", kind: Service, name: web, sectionName: three}]
  validation:
    hostname: typo.test
    caCertificateRefs: [{group: "", kind: ConfigMap, name: ca}]
