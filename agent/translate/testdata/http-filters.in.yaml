# Each filter, on a rule and on a backend.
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
metadata: {name: shadow}
spec:
  ports:
  - {port: 80}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: web}
spec:
  parentRefs: [{name: edge}]
  rules:
  - matches: [{path: {value: /old}}]
    filters:
    - type: RequestRedirect
      requestRedirect:
        scheme: https
        hostname: new.test
        port: 8443
        statusCode: 308
        path: {type: ReplacePrefixMatch, replacePrefixMatch: ""}
  - matches: [{path: {value: /headers}}]
    filters:
    - type: RequestHeaderModifier
      requestHeaderModifier:
        set: [{name: X-A, value: a}, {name: x-a, value: ignored}]
        add: [{name: X-B, value: b}]
        remove: [X-C]
    - type: URLRewrite
      urlRewrite: {hostname: inner.test, path: {type: ReplaceFullPath, replaceFullPath: /full}}
    backendRefs:
    - name: web
      port: 80
      filters:
      - type: ResponseHeaderModifier
        responseHeaderModifier: {add: [{name: X-Backend, value: web}]}
  - matches: [{path: {value: /cors}}]
    filters:
    - type: CORS
      cors:
        allowOrigins: ["https://*.test"]
        allowMethods: [GET, PUT]
        allowHeaders: ["*"]
        exposeHeaders: [X-A]
        allowCredentials: true
    backendRefs: [{name: web, port: 80}]
