# Files are the administrator's: they need no GatewayClass and no opt-in, and may name loopback.
apiVersion: test/v1
kind: Setup
files: true
terminateTls: false
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: edge}
spec:
  gatewayClassName: octopus
  addresses: [{value: 127.0.0.1}]
  listeners:
  - {name: https, port: 443, protocol: HTTPS, tls: {certificateRefs: [{name: a}]}}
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
  type: ExternalName
  externalName: example.com
---
apiVersion: v1
kind: Service
metadata: {name: local}
spec:
  ports:
  - {port: 80}
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: local, labels: {kubernetes.io/service-name: local}}
addressType: IPv4
ports: [{port: 3000}]
endpoints:
- {addresses: [127.0.0.1]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: web}
spec:
  parentRefs: [{name: edge}]
  rules:
  - backendRefs:
    - {name: web, port: 443}
    - {name: local, port: 80}
