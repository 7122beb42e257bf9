apiVersion: v1
items:
- apiVersion: gateway.networking.k8s.io/v1
  kind: Gateway
  metadata:
    creationTimestamp: '2026-01-01T00:00:00Z'
    generation: 2
    name: edge
    namespace: default
    resourceVersion: '410'
    uid: 6d1f0c0e-0000-4000-8000-000000000000
  spec:
    gatewayClassName: octopus
    listeners:
    - allowedRoutes:
        namespaces:
          from: Same
      name: http
      port: 80
      protocol: HTTP
  status:
    conditions:
    - lastTransitionTime: '2026-01-01T00:00:00Z'
      message: ''
      observedGeneration: 2
      reason: Accepted
      status: 'True'
      type: Accepted
- apiVersion: gateway.networking.k8s.io/v1
  kind: HTTPRoute
  metadata:
    annotations:
      kubectl.kubernetes.io/last-applied-configuration: |
        {"kind":"HTTPRoute"}
    name: web
    namespace: default
    resourceVersion: '411'
    uid: 6d1f0c0e-0000-4000-8000-000000000001
  spec:
    parentRefs:
    - group: gateway.networking.k8s.io
      kind: Gateway
      name: edge
    rules:
    - backendRefs:
      - group: ''
        kind: Service
        name: web
        port: 80
        weight: 1
      - group: ''
        kind: Service
        name: web
        port: 81
        weight: 3
      matches:
      - path:
          type: PathPrefix
          value: /
- apiVersion: v1
  kind: Service
  metadata:
    name: web
    namespace: default
    resourceVersion: '412'
    uid: 6d1f0c0e-0000-4000-8000-000000000002
  spec:
    externalName: example.com
    sessionAffinity: None
    type: ExternalName
  status:
    loadBalancer: {}
kind: List
metadata:
  resourceVersion: ''
