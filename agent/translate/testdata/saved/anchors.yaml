---
# A template that came out empty.
---
apiVersion: v1
kind: List
items:
- &object
  apiVersion: gateway.networking.k8s.io/v1
  kind: Gateway
  metadata: &edge {name: edge}
  spec:
    gatewayClassName: octopus
    listeners:
    - {name: http, port: 80, protocol: HTTP}
- <<: *object
  kind: HTTPRoute
  metadata: &web {name: web}
  spec:
    parentRefs: [*edge]
    rules:
    - backendRefs:
      - &backend {<<: *web, port: 80}
      - {<<: *backend, port: 81, weight: 3}
- apiVersion: v1
  kind: Service
  metadata: *web
  spec: {type: ExternalName, externalName: example.com}
...
---
