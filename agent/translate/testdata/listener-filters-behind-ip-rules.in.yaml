# A tenant's service must not be asked about, or answer, a client that the Gateway keeps out.
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: office, namespace: infra}
spec:
  gatewayClassName: octopus
  allowedListeners: {namespaces: {from: All}}
  listeners: [{name: http, port: 80, protocol: HTTP, hostname: infra.test}]
---
apiVersion: cuttle.dev/v1alpha1
kind: TrafficPolicy
metadata: {name: office, namespace: infra}
spec:
  targetRefs: [{kind: Gateway, name: office}]
  overrides: {ipRules: {allow: [192.0.2.0/24]}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: ListenerSet
metadata: {name: shop, namespace: shop}
spec:
  parentRef: {name: office, namespace: infra}
  listeners:
  - name: http
    port: 80
    protocol: HTTP
    hostname: shop.test
    filters:
      requests:
      - {type: ExternalAuth, externalAuth: {protocol: HTTP, backendRef: {name: auth, port: 80}, http: {}}}
---
apiVersion: v1
kind: Service
metadata: {name: auth, namespace: shop}
spec: {ports: [{port: 80}]}
