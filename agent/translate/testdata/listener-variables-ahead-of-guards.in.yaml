# The tenant's policies would answer ahead of what is imposed, or edit what it judges.
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: answers, namespace: infra}
spec:
  gatewayClassName: octopus
  allowedListeners: {namespaces: {from: All}}
  listeners: [{name: http, port: 80, protocol: HTTP, hostname: infra.test}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: ListenerSet
metadata: {name: answers, namespace: shop}
spec:
  parentRef: {name: answers, namespace: infra}
  listeners:
  - name: http
    port: 80
    protocol: HTTP
    filters:
      requests:
      - {type: ExtensionRef, extensionRef: {group: cuttle.dev, kind: TrafficPolicy, name: answers}}
---
apiVersion: cuttle.dev/v1alpha1
kind: TrafficPolicy
metadata: {name: answers, namespace: infra}
spec:
  targetRefs: [{kind: Gateway, name: answers}]
  overrides: {rateLimit: {requests: 1, window: 1s, by: [header], header: X-Key}}
---
apiVersion: cuttle.dev/v1alpha1
kind: TrafficPolicy
metadata: {name: answers, namespace: shop}
spec:
  defaults: {transform: {steps: [{respond: {status: 200}}]}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: edits, namespace: infra}
spec:
  gatewayClassName: octopus
  allowedListeners: {namespaces: {from: All}}
  listeners: [{name: http, port: 81, protocol: HTTP, hostname: infra.test}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: ListenerSet
metadata: {name: edits, namespace: shop}
spec:
  parentRef: {name: edits, namespace: infra}
  listeners:
  - name: http
    port: 81
    protocol: HTTP
    filters:
      requests:
      - {type: ExtensionRef, extensionRef: {group: cuttle.dev, kind: TrafficPolicy, name: edits}}
---
apiVersion: cuttle.dev/v1alpha1
kind: TrafficPolicy
metadata: {name: edits, namespace: infra}
spec:
  targetRefs: [{kind: Gateway, name: edits}]
  overrides: {rateLimit: {requests: 1, window: 1s, by: [header], header: X-Key}}
---
apiVersion: cuttle.dev/v1alpha1
kind: TrafficPolicy
metadata: {name: edits, namespace: shop}
spec:
  defaults: {headers: {request: [{name: X-Key, value: $request_id}]}}
