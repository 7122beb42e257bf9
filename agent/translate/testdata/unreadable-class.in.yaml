# With Roles alone the GatewayClass cannot be read, and its Gateways are served all the same.
apiVersion: test/v1
kind: Setup
forbiddenClass: true
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: edge}
spec:
  gatewayClassName: octopus
  listeners:
  - {name: http, port: 80, protocol: HTTP}
