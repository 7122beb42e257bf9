# The administrator's default Gateway takes the routes that it admits. A tenant's takes only those of
# its own namespace, and neither takes a route that does not ask.
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: all, namespace: cuttle-system}
spec:
  gatewayClassName: octopus
  defaultScope: All
  listeners: [{name: http, port: 80, protocol: HTTP, allowedRoutes: {namespaces: {from: All}}}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: closed, namespace: cuttle-system}
spec:
  gatewayClassName: octopus
  defaultScope: All
  listeners: [{name: http, port: 81, protocol: HTTP}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: own, namespace: shop}
spec:
  gatewayClassName: octopus
  defaultScope: All
  listeners: [{name: http, port: 82, protocol: HTTP, allowedRoutes: {namespaces: {from: All}}}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: web, namespace: shop}
spec:
  useDefaultGateways: All
  rules: [{}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: web, namespace: blog}
spec:
  useDefaultGateways: All
  rules: [{}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: unasked, namespace: blog}
spec:
  rules: [{}]
