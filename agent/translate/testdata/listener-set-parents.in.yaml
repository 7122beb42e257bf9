# A grant to a Gateway is not its ListenerSets'. A ListenerSet is served only if its Gateway is.
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: edge}
spec:
  gatewayClassName: octopus
  allowedListeners: {namespaces: {from: All}}
  listeners:
  - {name: https, port: 443, protocol: HTTPS, tls: {certificateRefs: [{name: a, namespace: certs}]}}
---
apiVersion: v1
kind: Secret
metadata: {name: a, namespace: certs}
stringData:
  tls.crt: ${a.crt}
  tls.key: ${a.key}
---
apiVersion: gateway.networking.k8s.io/v1
kind: ReferenceGrant
metadata: {name: gateways, namespace: certs}
spec:
  from: [{group: gateway.networking.k8s.io, kind: Gateway, namespace: default}]
  to: [{group: "", kind: Secret}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: ListenerSet
metadata: {name: ungranted}
spec:
  parentRef: {name: edge}
  listeners:
  - {name: https, port: 444, protocol: HTTPS, tls: {certificateRefs: [{name: a, namespace: certs}]}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: refused}
spec:
  gatewayClassName: octopus
  addresses: [{type: NamedAddress, value: x}]
  allowedListeners: {namespaces: {from: All}}
  listeners:
  - {name: http, port: 80, protocol: HTTP}
---
apiVersion: gateway.networking.k8s.io/v1
kind: ListenerSet
metadata: {name: orphan}
spec:
  parentRef: {name: refused}
  listeners:
  - {name: http, port: 81, protocol: HTTP}
