# A bad Secret affects its own listener, which keeps its hostname and refuses handshakes. The good
# ones of several still serve.
apiVersion: test/v1
kind: Setup
forbiddenSecrets: [locked]
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: edge}
spec:
  gatewayClassName: octopus
  listeners:
  - {name: some, port: 443, protocol: HTTPS, hostname: a.test, tls: {certificateRefs: [{name: gone}, {name: a}]}}
  - {name: mismatch, port: 443, protocol: HTTPS, hostname: b.test, tls: {certificateRefs: [{name: mixed}]}}
  - {name: locked, port: 444, protocol: HTTPS, tls: {certificateRefs: [{name: locked}]}}
  - {name: kind, port: 445, protocol: HTTPS, tls: {certificateRefs: [{name: a, kind: ConfigMap}]}}
  - {name: far, port: 446, protocol: HTTPS, tls: {certificateRefs: [{name: b, namespace: other}]}}
---
apiVersion: v1
kind: Secret
metadata: {name: a}
stringData:
  tls.crt: ${a.crt}
  tls.key: ${a.key}
---
apiVersion: v1
kind: Secret
metadata: {name: mixed}
stringData:
  tls.crt: ${a.crt}
  tls.key: ${b.key}
---
apiVersion: v1
kind: Secret
metadata: {name: b, namespace: other}
stringData:
  tls.crt: ${b.crt}
  tls.key: ${b.key}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: web}
spec:
  parentRefs: [{name: edge, sectionName: mismatch}]
