# A tenant's XBackend may not lead outside or into another namespace, and serves only its own namespace.
# One whose TLS is broken is never reached in plain text.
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
metadata: {name: vault, namespace: bank}
spec: {ports: [{port: 80}]}
---
apiVersion: gateway.networking.x-k8s.io/v1alpha1
kind: XBackend
metadata: {name: outside}
spec:
  type: ExternalHostname
  externalHostname: {hostname: pay.example}
  port: {number: 80}
---
apiVersion: gateway.networking.x-k8s.io/v1alpha1
kind: XBackend
metadata: {name: neighbour}
spec:
  type: ExternalHostname
  externalHostname: {hostname: vault.bank.svc}
  port: {number: 80}
---
apiVersion: gateway.networking.x-k8s.io/v1alpha1
kind: XBackend
metadata: {name: theirs, namespace: bank}
spec:
  type: EndpointSelector
  endpointSelector: {matchLabels: {app: vault}}
  port: {number: 80}
---
apiVersion: gateway.networking.x-k8s.io/v1alpha1
kind: XBackend
metadata: {name: no-ca}
spec:
  type: EndpointSelector
  endpointSelector: {matchLabels: {app: cart}}
  port: {number: 443}
  tls:
    mode: ServerOnly
    validation: {hostname: cart.test, caCertificateRefs: [{group: "", kind: ConfigMap, name: gone}]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: shop}
spec:
  parentRefs: [{name: edge}]
  rules:
  - matches: [{path: {value: /outside}}]
    backendRefs: [{group: gateway.networking.x-k8s.io, kind: XBackend, name: outside}]
  - matches: [{path: {value: /neighbour}}]
    backendRefs: [{group: gateway.networking.x-k8s.io, kind: XBackend, name: neighbour}]
  - matches: [{path: {value: /theirs}}]
    backendRefs: [{group: gateway.networking.x-k8s.io, kind: XBackend, name: theirs, namespace: bank}]
  - matches: [{path: {value: /no-ca}}]
    backendRefs: [{group: gateway.networking.x-k8s.io, kind: XBackend, name: no-ca}]
