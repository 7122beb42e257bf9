# Each fault names both sides, and nothing is rendered.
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
---
apiVersion: cuttle.dev/v1alpha1
kind: GatewayParameters
metadata: {name: isolation, namespace: shop}
spec:
  isolation: shared
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: isolation, namespace: shop}
spec:
  gatewayClassName: octopus
  infrastructure:
    parametersRef: {group: cuttle.dev, kind: GatewayParameters, name: isolation}
  listeners: [{name: http, port: 80, protocol: HTTP}]
---
apiVersion: cuttle.dev/v1alpha1
kind: GatewayParameters
metadata: {name: count, namespace: shop}
spec:
  {replicas: 2, autoscaling: {maxReplicas: 3}, pod: {resources: {requests: {cpu: 1}}}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: count, namespace: shop}
spec:
  gatewayClassName: octopus
  infrastructure:
    parametersRef: {group: cuttle.dev, kind: GatewayParameters, name: count}
  listeners: [{name: http, port: 80, protocol: HTTP}]
---
apiVersion: cuttle.dev/v1alpha1
kind: GatewayParameters
metadata: {name: no-cpu, namespace: shop}
spec:
  autoscaling: {maxReplicas: 3}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: no-cpu, namespace: shop}
spec:
  gatewayClassName: octopus
  infrastructure:
    parametersRef: {group: cuttle.dev, kind: GatewayParameters, name: no-cpu}
  listeners: [{name: http, port: 80, protocol: HTTP}]
---
apiVersion: cuttle.dev/v1alpha1
kind: GatewayParameters
metadata: {name: annotation, namespace: shop}
spec:
  service: {annotations: {a: one}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: annotation, namespace: shop}
spec:
  gatewayClassName: octopus
  infrastructure:
    parametersRef: {group: cuttle.dev, kind: GatewayParameters, name: annotation}
    annotations: {a: two}
  listeners: [{name: http, port: 80, protocol: HTTP}]
---
apiVersion: cuttle.dev/v1alpha1
kind: GatewayParameters
metadata: {name: family, namespace: shop}
spec:
  service: {ipFamilies: [IPv6]}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: family, namespace: shop}
spec:
  gatewayClassName: octopus
  infrastructure:
    parametersRef: {group: cuttle.dev, kind: GatewayParameters, name: family}
  addresses: [{value: 10.9.0.1}]
  listeners: [{name: http, port: 80, protocol: HTTP}]
---
apiVersion: cuttle.dev/v1alpha1
kind: GatewayParameters
metadata: {name: no-budget, namespace: shop}
spec:
  overrides: {podDisruptionBudget: {spec: {minAvailable: 1}}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: no-budget, namespace: shop}
spec:
  gatewayClassName: octopus
  infrastructure:
    parametersRef: {group: cuttle.dev, kind: GatewayParameters, name: no-budget}
  listeners: [{name: http, port: 80, protocol: HTTP}]
---
apiVersion: cuttle.dev/v1alpha1
kind: GatewayParameters
metadata: {name: label, namespace: shop}
spec:
  replicas: 1
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: label, namespace: shop}
spec:
  gatewayClassName: octopus
  infrastructure:
    parametersRef: {group: cuttle.dev, kind: GatewayParameters, name: label}
    labels: {cuttle.dev/proxies: other}
  listeners: [{name: http, port: 80, protocol: HTTP}]
