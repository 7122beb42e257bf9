# appProtocol chooses HTTP/2, and a port that needs TLS is not spoken to in plain text.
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
  - {name: p1, port: 1, appProtocol: kubernetes.io/h2c}
  - {name: p2, port: 2, appProtocol: kubernetes.io/ws}
  - {name: p3, port: 3, appProtocol: kubernetes.io/wss}
  - {name: p4, port: 4, appProtocol: HTTPS}
  - {name: p5, port: 5, appProtocol: tcp}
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
    - {name: web, port: 3}
    - {name: web, port: 4}
    - {name: web, port: 5}
---
apiVersion: gateway.networking.k8s.io/v1
kind: GRPCRoute
metadata: {name: rpc}
spec:
  parentRefs: [{name: edge}]
  rules:
  - backendRefs:
    - {name: web, port: 2}
    - {name: web, port: 5}
