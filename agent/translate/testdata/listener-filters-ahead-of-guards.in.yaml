# Each of the tenant's policies would switch off what is imposed, or answer ahead of it.
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: skips, namespace: infra}
spec:
  gatewayClassName: octopus
  allowedListeners: {namespaces: {from: All}}
  listeners: [{name: http, port: 80, protocol: HTTP, hostname: infra.test}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: ListenerSet
metadata: {name: skips, namespace: shop}
spec:
  parentRef: {name: skips, namespace: infra}
  listeners:
  - name: http
    port: 80
    protocol: HTTP
    filters:
      requests:
      - {type: ExtensionRef, extensionRef: {group: cuttle.dev, kind: TrafficPolicy, name: skips}}
---
apiVersion: cuttle.dev/v1alpha1
kind: TrafficPolicy
metadata: {name: skips, namespace: infra}
spec:
  targetRefs: [{kind: Gateway, name: skips}]
  overrides: {authorization: {defaultAction: allow, rules: [{action: deny, paths: ["/admin*"]}]}}
---
apiVersion: cuttle.dev/v1alpha1
kind: TrafficPolicy
metadata: {name: skips, namespace: shop}
spec:
  defaults: {apiKey: {keys: [{name: a, keyRef: {name: api, key: k}}], skipPaths: ["/*"]}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: settles, namespace: infra}
spec:
  gatewayClassName: octopus
  allowedListeners: {namespaces: {from: All}}
  listeners: [{name: http, port: 81, protocol: HTTP, hostname: infra.test}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: ListenerSet
metadata: {name: settles, namespace: shop}
spec:
  parentRef: {name: settles, namespace: infra}
  listeners:
  - name: http
    port: 81
    protocol: HTTP
    filters:
      requests:
      - {type: ExtensionRef, extensionRef: {group: cuttle.dev, kind: TrafficPolicy, name: settles}}
---
apiVersion: cuttle.dev/v1alpha1
kind: TrafficPolicy
metadata: {name: settles, namespace: infra}
spec:
  targetRefs: [{kind: Gateway, name: settles}]
  overrides: {filters: [{name: limit, id: body_limit, config: {maxBytes: 1}}]}
---
apiVersion: cuttle.dev/v1alpha1
kind: TrafficPolicy
metadata: {name: settles, namespace: shop}
spec:
  defaults: {filters: [{name: id, id: request_id}]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: replies, namespace: infra}
spec:
  gatewayClassName: octopus
  allowedListeners: {namespaces: {from: All}}
  listeners: [{name: http, port: 82, protocol: HTTP, hostname: infra.test}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: ListenerSet
metadata: {name: replies, namespace: shop}
spec:
  parentRef: {name: replies, namespace: infra}
  listeners:
  - name: http
    port: 82
    protocol: HTTP
    filters:
      requests:
      - {type: ExtensionRef, extensionRef: {group: cuttle.dev, kind: TrafficPolicy, name: replies}}
---
apiVersion: cuttle.dev/v1alpha1
kind: TrafficPolicy
metadata: {name: replies, namespace: infra}
spec:
  targetRefs: [{kind: Gateway, name: replies}]
  overrides: {rateLimit: {requests: 1, window: 1s}}
---
apiVersion: cuttle.dev/v1alpha1
kind: TrafficPolicy
metadata: {name: replies, namespace: shop}
spec:
  defaults: {errorPages: {reply: {status: 200, body: Hello}}}
---
apiVersion: v1
kind: Secret
metadata: {name: api, namespace: shop}
stringData: {k: hunter2}
