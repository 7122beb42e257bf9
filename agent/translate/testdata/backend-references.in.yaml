# Each way for a backend not to resolve. Its share gets 500, and the others keep theirs.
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
metadata: {name: dns}
spec:
  ports:
  - {port: 53, protocol: UDP}
---
apiVersion: v1
kind: Service
metadata: {name: far}
spec:
  type: ExternalName
  externalName: example.com
  ports:
  - {port: 80}
---
apiVersion: v1
kind: Service
metadata: {name: granted, namespace: other}
spec:
  ports:
  - {port: 80}
---
apiVersion: v1
kind: Service
metadata: {name: private, namespace: other}
spec:
  ports:
  - {port: 80}
---
apiVersion: gateway.networking.k8s.io/v1
kind: ReferenceGrant
metadata: {name: routes, namespace: other}
spec:
  from: [{group: gateway.networking.k8s.io, kind: HTTPRoute, namespace: default}]
  to: [{group: "", kind: Service, name: granted}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: web}
spec:
  parentRefs: [{name: edge}]
  rules:
  - backendRefs:
    - {name: gone, port: 80}
    - {name: web, port: 8080}
    - {name: dns, port: 53}
    - {name: far, port: 80}
    - {name: b, group: example.com, kind: Bucket}
    - {name: private, namespace: other, port: 80}
    - {name: granted, namespace: other, port: 80}
