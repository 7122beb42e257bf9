# A rule's own session comes before a default, and gives way to an override. A cookie that browsers
# would drop is refused. A stream has no cookies.
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: edge}
spec:
  gatewayClassName: octopus
  listeners:
  - {name: http, port: 80, protocol: HTTP}
  - {name: tcp, port: 90, protocol: TCP}
---
apiVersion: v1
kind: Service
metadata: {name: web}
spec: {ports: [{port: 80}]}
---
apiVersion: cuttle.dev/v1alpha1
kind: TrafficPolicy
metadata: {name: base}
spec:
  targetRefs: [{kind: Gateway, name: edge}]
  defaults: {cookieAffinity: {sameSite: Lax, secure: auto}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: plain}
spec:
  parentRefs: [{name: edge}]
  rules:
  - matches: [{path: {value: /a}}]
    backendRefs: [{name: web, port: 80}]
  - matches: [{path: {value: /b}}]
    backendRefs: [{name: web, port: 80}]
  - matches: [{path: {value: /own}}]
    backendRefs: [{name: web, port: 80}]
    sessionPersistence: {type: Header, header: {name: x-session}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: full}
spec:
  parentRefs: [{name: edge}]
  rules:
  - matches: [{path: {value: /full}}]
    backendRefs: [{name: web, port: 80}]
    sessionPersistence: {type: Header, header: {name: x-session}}
---
apiVersion: cuttle.dev/v1alpha1
kind: TrafficPolicy
metadata: {name: full}
spec:
  targetRefs: [{kind: HTTPRoute, name: full}]
  overrides:
    cookieAffinity: {name: cart, path: /full, domain: shop.test, maxAge: 1h, sameSite: None,
      secure: always, httpOnly: false, partitioned: true}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: dropped}
spec:
  parentRefs: [{name: edge}]
  rules:
  - matches: [{path: {value: /dropped}}]
    backendRefs: [{name: web, port: 80}]
---
apiVersion: cuttle.dev/v1alpha1
kind: TrafficPolicy
metadata: {name: dropped}
spec:
  targetRefs: [{kind: HTTPRoute, name: dropped}]
  defaults: {cookieAffinity: {sameSite: None, secure: never}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: TCPRoute
metadata: {name: stream}
spec:
  parentRefs: [{name: edge}]
  rules:
  - backendRefs: [{name: web, port: 80}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: bare}
spec:
  parentRefs: [{name: edge}]
  rules:
  - matches: [{path: {value: /bare}}]
    backendRefs: [{name: web, port: 80}]
---
apiVersion: cuttle.dev/v1alpha1
kind: TrafficPolicy
metadata: {name: bare}
spec:
  targetRefs: [{kind: HTTPRoute, name: bare}]
  defaults: {cookieAffinity: {sameSite: Omit, secure: never}}
