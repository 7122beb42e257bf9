# Passthrough and termination on one port. A BackendTLSPolicy applies only to what we decrypted.
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: edge}
spec:
  gatewayClassName: octopus
  listeners:
  - {name: pass, port: 443, protocol: TLS, hostname: b.test, tls: {mode: Passthrough}}
  - {name: end, port: 443, protocol: TLS, hostname: a.test, tls: {certificateRefs: [{name: a}]}}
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
kind: TLSRoute
metadata: {name: both}
spec:
  parentRefs: [{name: edge}]
  hostnames: [a.test, b.test]
  rules:
  - backendRefs: [{name: web, port: 80}]
