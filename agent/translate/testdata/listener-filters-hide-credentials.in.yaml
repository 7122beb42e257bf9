# What a listener's filter checks is hidden from its routes if other namespaces may attach some.
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: edge}
spec:
  gatewayClassName: octopus
  listeners:
  - name: own
    port: 80
    protocol: HTTP
    filters:
      requests:
      - {type: ExtensionRef, extensionRef: {group: cuttle.dev, kind: TrafficPolicy, name: keys}}
  - name: shared
    port: 81
    protocol: HTTP
    allowedRoutes: {namespaces: {from: All}}
    filters:
      requests:
      - {type: ExtensionRef, extensionRef: {group: cuttle.dev, kind: TrafficPolicy, name: keys}}
  - name: asks
    port: 82
    protocol: HTTP
    allowedRoutes: {namespaces: {from: All}}
    filters:
      requests:
      - {type: ExternalAuth, externalAuth: {protocol: GRPC, backendRef: {name: auth, port: 80}, grpc: {}}}
  - name: passes-on
    port: 83
    protocol: HTTP
    allowedRoutes: {namespaces: {from: All}}
    filters:
      requests:
      - type: ExternalAuth
        externalAuth:
          protocol: HTTP
          backendRef: {name: auth, port: 80}
          http: {allowedHeaders: [X-Key], allowedResponseHeaders: [Authorization]}
---
apiVersion: v1
kind: Service
metadata: {name: auth}
spec: {ports: [{port: 80}]}
---
apiVersion: v1
kind: Secret
metadata: {name: api}
stringData: {k: hunter2}
---
apiVersion: cuttle.dev/v1alpha1
kind: TrafficPolicy
metadata: {name: keys}
spec:
  defaults: {apiKey: {keys: [{name: ci, keyRef: {name: api, key: k}}]}}
