# Filters keep the order in which they are written, in a ListenerSet too. A listener with one that
# cannot be resolved or honoured answers 500.
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: edge}
spec:
  gatewayClassName: octopus
  allowedListeners: {namespaces: {from: Same}}
  listeners:
  - name: ordered
    port: 80
    protocol: HTTP
    filters:
      requests:
      - {type: ExtensionRef, extensionRef: {group: cuttle.dev, kind: TrafficPolicy, name: limit}}
      - {type: ExternalAuth, externalAuth: {protocol: HTTP, backendRef: {name: auth, port: 80}, http: {}}}
      - {type: ExtensionRef, extensionRef: {group: cuttle.dev, kind: TrafficPolicy, name: ips}}
  - name: no-policy
    port: 81
    protocol: HTTP
    filters:
      requests:
      - {type: ExtensionRef, extensionRef: {group: cuttle.dev, kind: TrafficPolicy, name: gone}}
  - name: no-service
    port: 82
    protocol: HTTP
    filters:
      requests:
      - {type: ExternalAuth, externalAuth: {protocol: HTTP, backendRef: {name: gone, port: 80}, http: {}}}
  - name: wrong-kind
    port: 83
    protocol: HTTP
    filters:
      requests:
      - {type: ExtensionRef, extensionRef: {group: cuttle.dev, kind: Other, name: ips}}
  - name: not-a-filter
    port: 84
    protocol: HTTP
    filters:
      requests:
      - {type: ExtensionRef, extensionRef: {group: cuttle.dev, kind: TrafficPolicy, name: slow}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: ListenerSet
metadata: {name: more}
spec:
  parentRef: {name: edge}
  listeners:
  - name: http
    port: 85
    protocol: HTTP
    filters:
      requests:
      - {type: ExtensionRef, extensionRef: {group: cuttle.dev, kind: TrafficPolicy, name: ips}}
---
apiVersion: v1
kind: Service
metadata: {name: auth}
spec:
  ports: [{port: 80}]
---
apiVersion: cuttle.dev/v1alpha1
kind: TrafficPolicy
metadata: {name: limit}
spec:
  defaults: {rateLimit: {requests: 5, window: 1s}}
---
apiVersion: cuttle.dev/v1alpha1
kind: TrafficPolicy
metadata: {name: ips}
spec:
  defaults: {ipRules: {allow: [10.0.0.0/8]}}
---
apiVersion: cuttle.dev/v1alpha1
kind: TrafficPolicy
metadata: {name: slow}
spec:
  defaults: {timeouts: {request: 1s}}
