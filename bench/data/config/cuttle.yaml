# A template: several Cuttles run at once, and their ports differ in the leading digits.
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: bench}
spec:
  gatewayClassName: octopus
  listeners:
    - {name: http, protocol: HTTP, port: PORT0}
    - {name: https, protocol: HTTPS, port: PORT1, tls: {certificateRefs: [{name: bench}]}}
    - {name: http2, protocol: HTTP, port: PORT2}
    - {name: large, protocol: HTTP, port: PORT3}
    - {name: tcp, protocol: TCP, port: PORT4}
    - {name: tcp-large, protocol: TCP, port: PORT5}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: bench}
spec:
  parentRefs: [{name: bench}]
  hostnames: [bench.test]
  rules:
    - backendRefs: [{name: backend, port: 8000}]
    - matches: [{path: {value: /upload}}]
      backendRefs: [{name: backend, port: 8001}]
    - matches: [{path: {value: /grpc.health.v1.Health}}]
      backendRefs: [{name: backend, port: 8002}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: TCPRoute
metadata: {name: bench}
spec:
  parentRefs: [{name: bench}]
  rules:
    - backendRefs: [{name: backend, port: 8000}]
---
apiVersion: v1
kind: Service
metadata: {name: backend}
spec:
  ports:
    - {name: http, port: 8000}
    - {name: sink, port: 8001}
    - {name: grpc, port: 8002, appProtocol: kubernetes.io/h2c}
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata:
  name: backend
  labels: {kubernetes.io/service-name: backend}
addressType: IPv4
ports:
  - {name: http, port: 8000}
  - {name: sink, port: 8001}
  - {name: grpc, port: 8002}
endpoints:
  - addresses: [10.9.0.1]
