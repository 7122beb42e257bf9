# Each of these routes keeps its match and answers 500. A broken default that a route replaces does
# it no harm.
apiVersion: test/v1
kind: Setup
forbiddenSecrets: [locked]
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: edge}
spec:
  gatewayClassName: octopus
  listeners:
  - {name: http, port: 80, protocol: HTTP}
---
apiVersion: v1
kind: Service
metadata: {name: web}
spec:
  ports: [{port: 80}]
---
apiVersion: v1
kind: Secret
metadata: {name: keys}
stringData: {other: x}
---
apiVersion: v1
kind: Secret
metadata: {name: keys, namespace: vault}
stringData: {k: x}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: no-secret}
spec:
  parentRefs: [{name: edge}]
  rules:
  - {matches: [{path: {value: /no-secret}}], backendRefs: [{name: web, port: 80}]}
---
apiVersion: cuttle.dev/v1alpha1
kind: TrafficPolicy
metadata: {name: no-secret}
spec:
  targetRefs: [{kind: HTTPRoute, name: no-secret}]
  defaults:
    basicAuth: {htpasswdRef: {name: gone, key: k}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: no-key}
spec:
  parentRefs: [{name: edge}]
  rules:
  - {matches: [{path: {value: /no-key}}], backendRefs: [{name: web, port: 80}]}
---
apiVersion: cuttle.dev/v1alpha1
kind: TrafficPolicy
metadata: {name: no-key}
spec:
  targetRefs: [{kind: HTTPRoute, name: no-key}]
  defaults:
    basicAuth: {htpasswdRef: {name: keys, key: k}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: refused}
spec:
  parentRefs: [{name: edge}]
  rules:
  - {matches: [{path: {value: /refused}}], backendRefs: [{name: web, port: 80}]}
---
apiVersion: cuttle.dev/v1alpha1
kind: TrafficPolicy
metadata: {name: refused}
spec:
  targetRefs: [{kind: HTTPRoute, name: refused}]
  defaults:
    basicAuth: {htpasswdRef: {name: locked, key: k}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: no-grant}
spec:
  parentRefs: [{name: edge}]
  rules:
  - {matches: [{path: {value: /no-grant}}], backendRefs: [{name: web, port: 80}]}
---
apiVersion: cuttle.dev/v1alpha1
kind: TrafficPolicy
metadata: {name: no-grant}
spec:
  targetRefs: [{kind: HTTPRoute, name: no-grant}]
  defaults:
    basicAuth: {htpasswdRef: {namespace: vault, name: keys, key: k}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: no-module}
spec:
  parentRefs: [{name: edge}]
  rules:
  - {matches: [{path: {value: /no-module}}], backendRefs: [{name: web, port: 80}]}
---
apiVersion: cuttle.dev/v1alpha1
kind: TrafficPolicy
metadata: {name: no-module}
spec:
  targetRefs: [{kind: HTTPRoute, name: no-module}]
  defaults:
    filters: [{name: waf, id: waf}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: bad-config}
spec:
  parentRefs: [{name: edge}]
  rules:
  - {matches: [{path: {value: /bad-config}}], backendRefs: [{name: web, port: 80}]}
---
apiVersion: cuttle.dev/v1alpha1
kind: TrafficPolicy
metadata: {name: bad-config}
spec:
  targetRefs: [{kind: HTTPRoute, name: bad-config}]
  defaults:
    ipRules: {allow: [nowhere]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: incomplete}
spec:
  parentRefs: [{name: edge}]
  rules:
  - {matches: [{path: {value: /incomplete}}], backendRefs: [{name: web, port: 80}]}
---
apiVersion: cuttle.dev/v1alpha1
kind: TrafficPolicy
metadata: {name: incomplete}
spec:
  targetRefs: [{kind: HTTPRoute, name: incomplete}]
  defaults:
    rateLimit: {requests: 1}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: bad-regex}
spec:
  parentRefs: [{name: edge}]
  rules:
  - {matches: [{path: {value: /bad-regex}}], backendRefs: [{name: web, port: 80}]}
---
apiVersion: cuttle.dev/v1alpha1
kind: TrafficPolicy
metadata: {name: bad-regex}
spec:
  targetRefs: [{kind: HTTPRoute, name: bad-regex}]
  defaults:
    rewrite: {pattern: "(", substitution: /}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: own-convention}
spec:
  parentRefs: [{name: edge}]
  rules:
  - {matches: [{path: {value: /own-convention}}], backendRefs: [{name: web, port: 80}]}
---
apiVersion: cuttle.dev/v1alpha1
kind: TrafficPolicy
metadata: {name: own-convention}
spec:
  targetRefs: [{kind: HTTPRoute, name: own-convention}]
  defaults:
    filters: [{name: c, id: convention, config: {baseDomain: a.test}}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: replaced}
spec:
  parentRefs: [{name: edge}]
  rules:
  - {name: only, matches: [{path: {value: /replaced}}], backendRefs: [{name: web, port: 80}]}
---
apiVersion: cuttle.dev/v1alpha1
kind: TrafficPolicy
metadata: {name: replaced}
spec:
  targetRefs: [{kind: HTTPRoute, name: replaced}]
  defaults: {ipRules: {allow: [nowhere]}}
---
apiVersion: cuttle.dev/v1alpha1
kind: TrafficPolicy
metadata: {name: repair}
spec:
  targetRefs: [{kind: HTTPRoute, name: replaced, sectionName: only}]
  defaults: {ipRules: {allow: [10.0.0.1]}}
