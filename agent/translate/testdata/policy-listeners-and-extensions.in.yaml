# A listener with a policy of its own gets its own Route. An ExtensionRef is the narrowest place.
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: edge}
spec:
  gatewayClassName: octopus
  listeners:
  - {name: public, port: 80, protocol: HTTP}
  - {name: inner, port: 81, protocol: HTTP}
---
apiVersion: v1
kind: Service
metadata: {name: web}
spec:
  ports: [{port: 80}]
---
apiVersion: cuttle.dev/v1alpha1
kind: TrafficPolicy
metadata: {name: inner}
spec:
  targetRefs: [{kind: Gateway, name: edge, sectionName: inner}]
  defaults:
    ipRules: {allow: [10.0.0.0/8]}
    bodyLimit: {maxBytes: 1000}
---
apiVersion: cuttle.dev/v1alpha1
kind: TrafficPolicy
metadata: {name: tiny}
spec:
  defaults: {bodyLimit: {maxBytes: 1}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: web}
spec:
  parentRefs: [{name: edge}]
  rules:
  - matches: [{path: {value: /rule}}]
    filters: [{type: ExtensionRef, extensionRef: {group: cuttle.dev, kind: TrafficPolicy, name: tiny}}]
    backendRefs: [{name: web, port: 80}]
  - matches: [{path: {value: /backend}}]
    backendRefs:
    - name: web
      port: 80
      filters: [{type: ExtensionRef, extensionRef: {group: cuttle.dev, kind: TrafficPolicy, name: tiny}}]
  - matches: [{path: {value: /missing}}]
    filters: [{type: ExtensionRef, extensionRef: {group: cuttle.dev, kind: TrafficPolicy, name: gone}}]
    backendRefs: [{name: web, port: 80}]
