# Listeners on one port whose hostnames or certificates overlap are served, and flagged.
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: edge}
spec:
  gatewayClassName: octopus
  listeners:
  - {name: wild, port: 443, protocol: HTTPS, hostname: "*.x.test", tls: {certificateRefs: [{name: b}]}}
  - {name: inside, port: 443, protocol: HTTPS, hostname: a.x.test, tls: {certificateRefs: [{name: a}]}}
  - {name: apart, port: 444, protocol: HTTPS, hostname: b.test, tls: {certificateRefs: [{name: wild}]}}
  - {name: covered, port: 444, protocol: HTTPS, hostname: a.test, tls: {certificateRefs: [{name: a}]}}
  - {name: alone, port: 445, protocol: HTTPS, tls: {certificateRefs: [{name: a}]}}
---
apiVersion: v1
kind: Secret
metadata: {name: a}
stringData:
  tls.crt: ${a.crt}
  tls.key: ${a.key}
---
apiVersion: v1
kind: Secret
metadata: {name: b}
stringData:
  tls.crt: ${b.crt}
  tls.key: ${b.key}
---
apiVersion: v1
kind: Secret
metadata: {name: wild}
stringData:
  tls.crt: ${wild.crt}
  tls.key: ${wild.key}
