# Without the operator, a Gateway that asks for isolation is not served by the shared proxies.
apiVersion: cuttle.dev/v1alpha1
kind: GatewayParameters
metadata: {name: own}
spec: {isolation: dedicated}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: web, uid: web-uid}
spec:
  gatewayClassName: octopus
  infrastructure: {parametersRef: {group: cuttle.dev, kind: GatewayParameters, name: own}}
  listeners: [{name: http, port: 80, protocol: HTTP}]
