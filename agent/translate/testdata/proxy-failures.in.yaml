# What a proxy cannot bind shows in status.
apiVersion: test/v1
kind: Setup
portsInUse: [Gateway/default/edge/http]
addressesMissing: [Gateway/default/far/http]
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: edge}
spec:
  gatewayClassName: octopus
  listeners:
  - {name: http, port: 80, protocol: HTTP}
  - {name: free, port: 81, protocol: HTTP}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: far}
spec:
  gatewayClassName: octopus
  addresses: [{value: "2001:DB8::0001"}]
  listeners:
  - {name: http, port: 82, protocol: HTTP}
