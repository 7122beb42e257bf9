# A Gateway's policy turns HTTP/3 on for its HTTPS listeners. One that cannot have its UDP port stays
# Programmed. A policy that reaches no HTTPS listener is told so.
apiVersion: test/v1
kind: Setup
udpPortsInUse: [Gateway/default/edge/busy]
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
  listeners:
  - {name: http, port: 80, protocol: HTTP}
  - {name: https, port: 443, protocol: HTTPS, tls: {certificateRefs: [{name: a}]}}
  - {name: declined, port: 444, protocol: HTTPS, tls: {certificateRefs: [{name: a}]}}
  - {name: contested, port: 445, protocol: HTTPS, tls: {certificateRefs: [{name: a}]}}
  - {name: busy, port: 446, protocol: HTTPS, tls: {certificateRefs: [{name: a}]}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: plain}
spec:
  gatewayClassName: octopus
  listeners:
  - {name: udp, port: 445, protocol: UDP}
---
apiVersion: cuttle.dev/v1alpha1
kind: TrafficPolicy
metadata: {name: all}
spec:
  targetRefs: [{kind: Gateway, name: edge}]
  defaults: {clients: {http3: true}}
---
apiVersion: cuttle.dev/v1alpha1
kind: TrafficPolicy
metadata: {name: declined}
spec:
  targetRefs: [{kind: Gateway, name: edge, sectionName: declined}]
  defaults: {clients: {http3: false}}
---
apiVersion: cuttle.dev/v1alpha1
kind: TrafficPolicy
metadata: {name: misplaced}
spec:
  targetRefs: [{kind: Gateway, name: edge, sectionName: http}, {kind: Gateway, name: plain}]
  defaults: {clients: {http3: true}}
