# Without its picker a pool that fails closed gets 500. A pool takes no mirror and no stream, and one in
# another namespace needs a grant. Pods that cannot be listed show in status.
apiVersion: test/v1
kind: Setup
forbiddenPods: true
---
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
metadata: {name: outside}
spec: {type: ExternalName, externalName: picker.example}
---
apiVersion: inference.networking.k8s.io/v1
kind: InferencePool
metadata: {name: closed}
spec:
  selector: {matchLabels: {app: llama}}
  targetPorts: [{number: 8000}]
  endpointPickerRef: {name: outside, port: {number: 9002}}
---
apiVersion: inference.networking.k8s.io/v1
kind: InferencePool
metadata: {name: open}
spec:
  selector: {matchLabels: {app: llama}}
  targetPorts: [{number: 8000}]
  endpointPickerRef: {name: gone, port: {number: 9002}, failureMode: FailOpen}
---
apiVersion: inference.networking.k8s.io/v1
kind: InferencePool
metadata: {name: theirs, namespace: shop}
spec:
  selector: {matchLabels: {app: llama}}
  targetPorts: [{number: 8000}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: chat}
spec:
  parentRefs: [{name: edge}]
  rules:
  - matches: [{path: {value: /closed}}]
    backendRefs: [{group: inference.networking.k8s.io, kind: InferencePool, name: closed}]
  - matches: [{path: {value: /open}}]
    backendRefs: [{group: inference.networking.k8s.io, kind: InferencePool, name: open}]
    filters: [{type: RequestMirror, requestMirror: {backendRef: {group: inference.networking.k8s.io, kind: InferencePool, name: open}}}]
  - matches: [{path: {value: /theirs}}]
    backendRefs: [{group: inference.networking.k8s.io, kind: InferencePool, name: theirs, namespace: shop}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: TCPRoute
metadata: {name: stream}
spec:
  parentRefs: [{name: edge}]
  rules:
  - backendRefs: [{group: inference.networking.k8s.io, kind: InferencePool, name: open}]
