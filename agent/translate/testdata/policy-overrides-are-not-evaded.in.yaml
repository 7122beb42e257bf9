# An imposed authorization is not to be passed with a principal or a skipped path of the tenant's own.
# A tenant's slips are its own fault and not its Gateway's, and its scripts are kept short.
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: edge, namespace: infra}
spec:
  gatewayClassName: octopus
  listeners:
  - {name: http, port: 80, protocol: HTTP, allowedRoutes: {namespaces: {from: All}}}
  - {name: optional, port: 81, protocol: HTTP, allowedRoutes: {namespaces: {from: All}}}
---
apiVersion: v1
kind: Service
metadata: {name: web, namespace: shop}
spec:
  ports: [{port: 80}]
---
apiVersion: v1
kind: Secret
metadata: {name: keys, namespace: infra}
stringData: {jwt: 0123456789abcdef0123456789abcdef}
---
apiVersion: v1
kind: Secret
metadata: {name: keys, namespace: shop}
stringData: {api: open-sesame}
---
apiVersion: cuttle.dev/v1alpha1
kind: TrafficPolicy
metadata: {name: base, namespace: infra}
spec:
  targetRefs: [{kind: Gateway, name: edge}]
  overrides: {authorization: {roles: [admin]}}
  defaults: {compression: {level: 1}}
---
apiVersion: cuttle.dev/v1alpha1
kind: TrafficPolicy
metadata: {name: optional, namespace: infra}
spec:
  targetRefs: [{kind: Gateway, name: edge, sectionName: optional}]
  overrides: {jwt: {mode: optional, secretRef: {name: keys, key: jwt}}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: skips, namespace: shop}
spec:
  parentRefs: [{name: edge, namespace: infra, sectionName: http}]
  rules:
  - {matches: [{path: {value: /skips}}], backendRefs: [{name: web, port: 80}]}
---
apiVersion: cuttle.dev/v1alpha1
kind: TrafficPolicy
metadata: {name: skips, namespace: shop}
spec:
  targetRefs: [{kind: HTTPRoute, name: skips}]
  defaults: {apiKey: {skipPaths: ["/*"], keys: [{name: me, roles: [admin], keyRef: {name: keys, key: api}}]}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: forges, namespace: shop}
spec:
  parentRefs: [{name: edge, namespace: infra, sectionName: optional}]
  rules:
  - {matches: [{path: {value: /forges}}], backendRefs: [{name: web, port: 80}]}
---
apiVersion: cuttle.dev/v1alpha1
kind: TrafficPolicy
metadata: {name: forges, namespace: shop}
spec:
  targetRefs: [{kind: HTTPRoute, name: forges}]
  defaults: {apiKey: {keys: [{name: me, roles: [admin], keyRef: {name: keys, key: api}}]}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: slips, namespace: shop}
spec:
  parentRefs: [{name: edge, namespace: infra, sectionName: http}]
  rules:
  - {matches: [{path: {value: /slips}}], backendRefs: [{name: web, port: 80}]}
---
apiVersion: cuttle.dev/v1alpha1
kind: TrafficPolicy
metadata: {name: slips, namespace: shop}
spec:
  targetRefs: [{kind: HTTPRoute, name: slips}]
  overrides: {compression: {types: [nonsense]}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: slow, namespace: shop}
spec:
  parentRefs: [{name: edge, namespace: infra, sectionName: http}]
  rules:
  - {matches: [{path: {value: /slow}}], backendRefs: [{name: web, port: 80}]}
---
apiVersion: cuttle.dev/v1alpha1
kind: TrafficPolicy
metadata: {name: slow, namespace: shop}
spec:
  targetRefs: [{kind: HTTPRoute, name: slow}]
  defaults: {scripts: [{name: s, mode: request, script: "true", timeout: 1s}]}
