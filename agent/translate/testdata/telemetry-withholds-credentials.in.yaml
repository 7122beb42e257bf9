# A tenant's spans do not get the token that the config file's provider checks.
apiVersion: test/v1
kind: Setup
config: |
  auth_providers: {main: {type: jwt, secret: "a secret of at least thirty-two bytes"}}
  auth: {default_provider: main, global_enforce: true}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: edge}
spec:
  gatewayClassName: octopus
  listeners: [{name: http, port: 80, protocol: HTTP}]
---
apiVersion: v1
kind: Service
metadata: {name: collector}
spec:
  ports: [{port: 4317}]
---
apiVersion: gateway.networking.x-k8s.io/v1alpha1
kind: XTelemetryPolicy
metadata: {name: traces}
spec:
  targetRefs: [{group: gateway.networking.k8s.io, kind: Gateway, name: edge}]
  tracing:
    mode: Enabled
    provider: {backendRef: {name: collector, port: 4317}}
    attributes:
    - {name: token, sourceType: Header, headerName: Authorization}
    - {name: again, sourceType: Attribute, attributeKey: http.request.header.authorization}
    - {name: customer, sourceType: Header, headerName: X-Customer}
