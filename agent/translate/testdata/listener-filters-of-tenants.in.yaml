# A tenant's filter does not see the key that the Gateway's namespace checks later. It cannot find a
# principal for an imposed authorization, or process requests ahead of an imposed guard.
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: keys, namespace: infra}
spec:
  gatewayClassName: octopus
  allowedListeners: {namespaces: {from: All}}
  listeners: [{name: http, port: 80, protocol: HTTP, hostname: infra.test}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: roles, namespace: infra}
spec:
  gatewayClassName: octopus
  allowedListeners: {namespaces: {from: All}}
  listeners: [{name: http, port: 81, protocol: HTTP, hostname: infra.test}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: imposed, namespace: infra}
spec:
  gatewayClassName: octopus
  allowedListeners: {namespaces: {from: All}}
  listeners: [{name: http, port: 82, protocol: HTTP, hostname: infra.test}]
---
apiVersion: v1
kind: Secret
metadata: {name: api, namespace: infra}
stringData: {k: hunter2}
---
apiVersion: cuttle.dev/v1alpha1
kind: TrafficPolicy
metadata: {name: keys, namespace: infra}
spec:
  targetRefs: [{kind: Gateway, name: keys}]
  defaults: {apiKey: {keys: [{name: ci, keyRef: {name: api, key: k}}]}}
---
apiVersion: cuttle.dev/v1alpha1
kind: TrafficPolicy
metadata: {name: roles, namespace: infra}
spec:
  targetRefs: [{kind: Gateway, name: roles}]
  overrides: {authorization: {roles: [admin]}}
---
apiVersion: cuttle.dev/v1alpha1
kind: TrafficPolicy
metadata: {name: imposed, namespace: infra}
spec:
  targetRefs: [{kind: Gateway, name: imposed}]
  overrides: {apiKey: {keys: [{name: ci, keyRef: {name: api, key: k}}]}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: ListenerSet
metadata: {name: keys, namespace: shop}
spec:
  parentRef: {name: keys, namespace: infra}
  listeners:
  - name: http
    port: 80
    protocol: HTTP
    filters:
      requests:
      - {type: ExtensionRef, extensionRef: {group: cuttle.dev, kind: TrafficPolicy, name: processor}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: ListenerSet
metadata: {name: roles, namespace: shop}
spec:
  parentRef: {name: roles, namespace: infra}
  listeners:
  - name: http
    port: 81
    protocol: HTTP
    filters:
      requests:
      - {type: ExternalAuth, externalAuth: {protocol: HTTP, backendRef: {name: auth, port: 80}, http: {}}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: ListenerSet
metadata: {name: imposed, namespace: shop}
spec:
  parentRef: {name: imposed, namespace: infra}
  listeners:
  - name: asks
    port: 82
    protocol: HTTP
    hostname: asks.test
    filters:
      requests:
      - {type: ExternalAuth, externalAuth: {protocol: HTTP, backendRef: {name: auth, port: 80}, http: {}}}
  - name: processes
    port: 82
    protocol: HTTP
    hostname: processes.test
    filters:
      requests:
      - {type: ExtensionRef, extensionRef: {group: cuttle.dev, kind: TrafficPolicy, name: processor}}
---
apiVersion: v1
kind: Service
metadata: {name: auth, namespace: shop}
spec:
  ports: [{port: 80}]
---
apiVersion: cuttle.dev/v1alpha1
kind: TrafficPolicy
metadata: {name: processor, namespace: shop}
spec:
  defaults: {extProc: {url: "http://auth.shop.svc"}}
