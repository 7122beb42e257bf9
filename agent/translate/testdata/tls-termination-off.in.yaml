# Without terminate_tls no Secret is read, and status says so.
apiVersion: test/v1
kind: Setup
terminateTls: false
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: edge}
spec:
  gatewayClassName: octopus
  listeners:
  - {name: http, port: 80, protocol: HTTP}
  - {name: https, port: 443, protocol: HTTPS, tls: {certificateRefs: [{name: a}]}}
  - {name: pass, port: 444, protocol: TLS, tls: {mode: Passthrough}}
---
apiVersion: v1
kind: Secret
metadata: {name: a}
stringData:
  tls.crt: ${a.crt}
  tls.key: ${a.key}
