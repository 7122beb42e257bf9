# An XBackend is a host or some pods, with its own port, protocol, TLS and sessions. `older` is v1.6's spelling.
apiVersion: test/v1
kind: Setup
allowExternalNames: true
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
kind: Secret
metadata: {name: client}
type: kubernetes.io/tls
stringData:
  tls.crt: ${a.crt}
  tls.key: ${a.key}
---
apiVersion: gateway.networking.x-k8s.io/v1alpha1
kind: XBackend
metadata: {name: pay}
spec:
  type: ExternalHostname
  externalHostname: {hostname: pay.example}
  port: {number: 443}
  protocol: HTTP2
  tls:
    mode: ClientAndServer
    clientCertificateRef: {name: client}
    validation: {hostname: api.pay.example, wellKnownCACertificates: System}
---
apiVersion: gateway.networking.x-k8s.io/v1alpha1
kind: XBackend
metadata: {name: older}
spec:
  type: ExternalHostname
  externalHostname: {hostname: older.example}
  port: {port: 80}
---
apiVersion: gateway.networking.x-k8s.io/v1alpha1
kind: XBackend
metadata: {name: cart}
spec:
  type: EndpointSelector
  endpointSelector: {matchLabels: {app: cart}}
  port: {number: 8080}
  sessionPersistence: {type: Header, header: {name: x-cart}}
---
apiVersion: v1
kind: Pod
metadata: {name: cart, labels: {app: cart}}
status: {podIP: 10.0.0.1, conditions: [{type: Ready, status: "True"}]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: shop}
spec:
  parentRefs: [{name: edge}]
  rules:
  - matches: [{path: {value: /pay}}]
    backendRefs: [{group: gateway.networking.x-k8s.io, kind: XBackend, name: pay}]
  - matches: [{path: {value: /older}}]
    backendRefs: [{group: gateway.networking.x-k8s.io, kind: XBackend, name: older}]
  - matches: [{path: {value: /cart}}]
    backendRefs: [{group: gateway.networking.x-k8s.io, kind: XBackend, name: cart}]
  - matches: [{path: {value: /port}}]
    backendRefs: [{group: gateway.networking.x-k8s.io, kind: XBackend, name: cart, port: 81}]
