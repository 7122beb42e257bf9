# No other kind of parameters is supported, on a Gateway or a class.
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: edge}
spec:
  gatewayClassName: octopus
  infrastructure: {parametersRef: {group: example.com, kind: Tuning, name: t}}
  listeners:
  - {name: http, port: 80, protocol: HTTP}
---
apiVersion: gateway.networking.k8s.io/v1
kind: GatewayClass
metadata: {name: tuned}
spec:
  controllerName: gateway.octopus.io/gateway-controller
  parametersRef: {group: example.com, kind: Tuning, name: t}
