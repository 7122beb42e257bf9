# allowedRoutes by namespace and kind. A namespace that cannot be seen passes no selector but one
# on its name.
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: edge}
spec:
  gatewayClassName: octopus
  listeners:
  - {name: same, port: 1, protocol: HTTP}
  - name: team
    port: 2
    protocol: HTTP
    allowedRoutes:
      namespaces:
        from: Selector
        selector:
          matchExpressions:
          - {key: tier, operator: NotIn, values: [test]}
          - {key: frozen, operator: DoesNotExist}
  - name: named
    port: 3
    protocol: HTTP
    allowedRoutes:
      namespaces: {from: Selector, selector: {matchLabels: {kubernetes.io/metadata.name: unseen}}}
  - name: grpc
    port: 4
    protocol: HTTP
    allowedRoutes: {namespaces: {from: All}, kinds: [{kind: GRPCRoute}, {kind: TCPRoute}]}
---
apiVersion: v1
kind: Namespace
metadata: {name: shop, labels: {tier: live}}
---
apiVersion: v1
kind: Namespace
metadata: {name: lab, labels: {tier: test}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: web, namespace: shop}
spec:
  parentRefs: [{name: edge, namespace: default}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: web, namespace: lab}
spec:
  parentRefs: [{name: edge, namespace: default}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: web, namespace: unseen}
spec:
  parentRefs: [{name: edge, namespace: default}]
