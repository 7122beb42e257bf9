# A Gateway's policy is meant for the HTTPS listeners of its ListenerSets too. A UDP listener on
# another address is no rival.
apiVersion: test/v1
kind: Setup
files: true
---
apiVersion: v1
kind: Secret
metadata: {name: a, namespace: default}
stringData:
  tls.crt: ${a.crt}
  tls.key: ${a.key}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: edge}
spec:
  gatewayClassName: octopus
  addresses: [{value: 127.0.0.1}]
  allowedListeners: {namespaces: {from: Same}}
  listeners:
  - {name: http, port: 80, protocol: HTTP}
---
apiVersion: gateway.networking.k8s.io/v1
kind: ListenerSet
metadata: {name: site}
spec:
  parentRef: {name: edge}
  listeners: [{name: https, port: 443, protocol: HTTPS, tls: {certificateRefs: [{name: a}]}}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: other}
spec:
  gatewayClassName: octopus
  addresses: [{value: 127.0.0.2}]
  listeners:
  - {name: udp, port: 443, protocol: UDP}
---
apiVersion: cuttle.dev/v1alpha1
kind: TrafficPolicy
metadata: {name: all}
spec:
  targetRefs: [{kind: Gateway, name: edge}]
  defaults: {clients: {http3: true}}
