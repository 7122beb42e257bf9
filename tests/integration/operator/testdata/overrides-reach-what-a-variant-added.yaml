# Overrides come after the variant, and the copies after the overrides.
---
apiVersion: cuttle.dev/v1alpha1
kind: Installation
metadata: {name: default}
spec:
  variant: Hardened
  imagePullSecrets: [{name: unused}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: GatewayClass
metadata: {name: octopus}
spec:
  controllerName: gateway.octopus.io/gateway-controller
  parametersRef: {group: cuttle.dev, kind: GatewayParameters, name: class, namespace: cuttle-system}
---
apiVersion: cuttle.dev/v1alpha1
kind: GatewayParameters
metadata: {name: class, namespace: cuttle-system}
spec:
  isolation: dedicated
  overrides:
    deployment: {spec: {template: {spec: {imagePullSecrets: null, priorityClassName: high}}}}
    networkPolicy: {spec: {policyTypes: [Ingress, Egress], egress: [{}]}}
---
apiVersion: cuttle.dev/v1alpha1
kind: GatewayParameters
metadata: {name: own, namespace: shop}
spec:
  overrides:
    podDisruptionBudget: {spec: {maxUnavailable: null, minAvailable: 50%}}
    service: {spec: {ports: [{port: 80, nodePort: 30080}]}}
    deployment:
      spec: {template: {spec: {containers: [{name: proxy, readinessProbe: {periodSeconds: 5}}]}}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: web, namespace: shop}
spec:
  gatewayClassName: octopus
  infrastructure:
    parametersRef: {group: cuttle.dev, kind: GatewayParameters, name: own}
  listeners: [{name: http, port: 80, protocol: HTTP}]
