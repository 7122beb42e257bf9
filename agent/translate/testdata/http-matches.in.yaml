# Every kind of match, weights and rule names. Of two header names that differ only in case, the
# first counts.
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
  ports:
  - {port: 80}
---
apiVersion: v1
kind: Service
metadata: {name: canary}
spec:
  ports:
  - {port: 80}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: web, creationTimestamp: "2026-01-01T00:00:00Z", generation: 3}
spec:
  parentRefs: [{name: edge}]
  rules:
  - name: api
    matches:
    - path: {type: Exact, value: /login}
      method: POST
    - path: {value: /api/}
      headers:
      - {name: X-Version, value: "2"}
      - {name: x-version, value: "3"}
      - {name: X-User, type: RegularExpression, value: "[a-z]+"}
    - path: {type: RegularExpression, value: "/v[0-9]+/.*"}
      queryParams: [{name: Debug, value: "1"}]
    backendRefs:
    - {name: web, port: 80, weight: 9}
    - {name: canary, port: 80}
    - {name: canary, port: 80, weight: 0}
  - name: without-backends
