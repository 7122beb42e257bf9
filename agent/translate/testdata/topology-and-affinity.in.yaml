# Hints name the zones that prefer an endpoint, and the edge's own EndpointSlice gives its proxies'
# zones. ClientIP affinity hashes, unless a policy chooses an algorithm.
apiVersion: test/v1
kind: Setup
edgeService: cuttle
---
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
metadata: {name: cuttle, namespace: cuttle-system}
spec: {selector: {app: cuttle}, clusterIPs: [10.96.0.1], ports: [{port: 80}]}
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: cuttle, namespace: cuttle-system, labels: {kubernetes.io/service-name: cuttle, endpointslice.kubernetes.io/managed-by: endpointslice-controller.k8s.io}}
addressType: IPv4
ports: [{port: 80}]
endpoints:
- {addresses: [10.0.1.1], nodeName: n1, zone: a, conditions: {ready: false}}
---
apiVersion: v1
kind: Service
metadata: {name: near, annotations: {service.kubernetes.io/topology-mode: Auto}}
spec: {selector: {app: near}, ports: [{port: 80}]}
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: near, labels: {kubernetes.io/service-name: near, endpointslice.kubernetes.io/managed-by: endpointslice-controller.k8s.io}}
addressType: IPv4
ports: [{port: 80}]
endpoints:
- {addresses: [10.0.0.1], nodeName: n2, zone: b, hints: {forZones: [{name: a}]}}
- {addresses: [10.0.0.2], nodeName: n3, zone: b, hints: {forZones: [{name: b}]}}
---
apiVersion: v1
kind: Service
metadata: {name: sticky}
spec: {selector: {app: sticky}, sessionAffinity: ClientIP, ports: [{port: 80}]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: web}
spec:
  parentRefs: [{name: edge}]
  rules:
  - backendRefs: [{name: near, port: 80}, {name: sticky, port: 80}]
  - name: turns
    matches: [{path: {value: /turns}}]
    backendRefs: [{name: sticky, port: 80}]
---
apiVersion: cuttle.dev/v1alpha1
kind: TrafficPolicy
metadata: {name: turns}
spec:
  targetRefs: [{group: gateway.networking.k8s.io, kind: HTTPRoute, name: web, sectionName: turns}]
  defaults: {balancing: {algorithm: roundRobin}}
