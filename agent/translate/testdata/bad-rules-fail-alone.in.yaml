# A bad rule keeps the matches that compile and answers 500. A route with only bad rules is not
# accepted, and still holds its matches.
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
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: partly}
spec:
  parentRefs: [{name: edge}]
  rules:
  - matches: [{path: {type: RegularExpression, value: "("}}]
    backendRefs: [{name: web, port: 80}]
  - matches: [{path: {value: /twice}}]
    filters:
    - type: RequestHeaderModifier
      requestHeaderModifier: {set: [{name: A, value: a}], remove: [a]}
    backendRefs: [{name: web, port: 80}]
  - matches: [{path: {value: /good}}]
    backendRefs: [{name: web, port: 80}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: wholly}
spec:
  parentRefs: [{name: edge}]
  rules:
  - matches: [{path: {value: /admin}}]
    filters:
    - type: RequestHeaderModifier
      requestHeaderModifier: {set: [{name: Content-Length, value: "0"}]}
    backendRefs: [{name: web, port: 80}]
