# Addresses that are bound, assigned, only reported, unusable and unsupported.
apiVersion: test/v1
kind: Setup
bindAddresses: [10.0.0.1, 10.0.0.2]
statusAddresses: [192.0.2.1]
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: one, creationTimestamp: "2026-01-01T00:00:00Z"}
spec:
  gatewayClassName: octopus
  addresses: [{value: 10.0.0.1}]
  listeners:
  - {name: http, port: 80, protocol: HTTP}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: two, creationTimestamp: "2026-01-02T00:00:00Z"}
spec:
  gatewayClassName: octopus
  addresses: [{value: 10.0.0.2}]
  listeners:
  - {name: http, port: 80, protocol: HTTP}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: overlap, creationTimestamp: "2026-01-03T00:00:00Z"}
spec:
  gatewayClassName: octopus
  addresses: [{type: IPAddress}]
  listeners:
  - {name: http, port: 80, protocol: HTTP}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: outside}
spec:
  gatewayClassName: octopus
  addresses: [{value: 192.0.2.1}]
  listeners:
  - {name: http, port: 81, protocol: HTTP}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: unusable}
spec:
  gatewayClassName: octopus
  addresses: [{value: 10.0.0.1}, {value: 10.9.9.9}]
  listeners:
  - {name: http, port: 82, protocol: HTTP}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: named}
spec:
  gatewayClassName: octopus
  addresses: [{type: NamedAddress, value: x}]
  listeners:
  - {name: http, port: 83, protocol: HTTP}
