# A pool's endpoints are the ready pods that it selects in its own namespace, on each of its ports.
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
metadata: {name: picker}
spec: {ports: [{port: 9002}]}
---
apiVersion: inference.networking.k8s.io/v1
kind: InferencePool
metadata: {name: llama}
spec:
  selector: {matchLabels: {app: llama}}
  targetPorts: [{number: 8000}, {number: 8001}]
  endpointPickerRef: {name: picker, port: {number: 9002}}
---
apiVersion: inference.networking.k8s.io/v1
kind: InferencePool
metadata: {name: plain}
spec:
  selector: {matchLabels: {app: llama}}
  targetPorts: [{number: 8000}]
  appProtocol: kubernetes.io/h2c
---
apiVersion: inference.networking.k8s.io/v1
kind: InferencePool
metadata: {name: idle}
spec:
  selector: {matchLabels: {app: llama}}
  targetPorts: [{number: 8000}]
---
apiVersion: v1
kind: Pod
metadata: {name: ready, labels: {app: llama}}
status: {podIP: 10.0.0.1, conditions: [{type: Ready, status: "True"}]}
---
apiVersion: v1
kind: Pod
metadata: {name: starting, labels: {app: llama}}
status: {podIP: 10.0.0.2, conditions: [{type: Ready, status: "False"}]}
---
apiVersion: v1
kind: Pod
metadata: {name: leaving, labels: {app: llama}, deletionTimestamp: "2026-01-01T00:00:00Z"}
status: {podIP: 10.0.0.3, conditions: [{type: Ready, status: "True"}]}
---
apiVersion: v1
kind: Pod
metadata: {name: other, labels: {app: web}}
status: {podIP: 10.0.0.4, conditions: [{type: Ready, status: "True"}]}
---
apiVersion: v1
kind: Pod
metadata: {name: foreign, labels: {app: llama}, namespace: shop}
status: {podIP: 10.0.0.5, conditions: [{type: Ready, status: "True"}]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: HTTPRoute
metadata: {name: chat}
spec:
  parentRefs: [{name: edge}]
  rules:
  - matches: [{path: {value: /llama}}]
    backendRefs: [{group: inference.networking.k8s.io, kind: InferencePool, name: llama, port: 1}]
  - matches: [{path: {value: /plain}}]
    backendRefs: [{group: inference.networking.k8s.io, kind: InferencePool, name: plain}]
