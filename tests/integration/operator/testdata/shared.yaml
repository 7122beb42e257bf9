# A shared Gateway gets nothing, and is told of parameters that would need pods.
---
apiVersion: cuttle.dev/v1alpha1
kind: GatewayParameters
metadata: {name: own, namespace: shop}
spec:
  replicas: 2
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: web, namespace: shop}
spec:
  gatewayClassName: octopus
  infrastructure:
    parametersRef: {group: cuttle.dev, kind: GatewayParameters, name: own}
  listeners: [{name: http, port: 80, protocol: HTTP}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: plain, namespace: shop}
spec:
  gatewayClassName: octopus
  listeners: [{name: http, port: 80, protocol: HTTP}]
