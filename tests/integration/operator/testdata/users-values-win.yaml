# The Gateway's parameters beat the class's, which beat the Installation's, which beat the defaults.
---
apiVersion: cuttle.dev/v1alpha1
kind: Installation
metadata: {name: default}
spec:
  registry: registry.test:5000
  imagePath: team/gateway
  imageTag: v9
  imagePullPolicy: Always
  imagePullSecrets: [{name: pull}]
  pod: {logLevel: warn, workers: 8, nodeSelector: {pool: edge}, resources: {requests: {cpu: 100m}}}
---
apiVersion: v1
kind: Secret
metadata: {name: pull, namespace: cuttle-system}
type: kubernetes.io/dockerconfigjson
data: {.dockerconfigjson: e30=}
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
  replicas: 2
  service: {externalTrafficPolicy: Local}
  pod: {workers: 4}
---
apiVersion: cuttle.dev/v1alpha1
kind: GatewayParameters
metadata: {name: own, namespace: shop}
spec:
  isolation: dedicated
  autoscaling: {maxReplicas: 5}
  service: {annotations: {lb.test/internal: "true"}}
  pod: {workers: 2}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: web, namespace: shop}
spec:
  gatewayClassName: octopus
  infrastructure:
    parametersRef: {group: cuttle.dev, kind: GatewayParameters, name: own}
    labels: {app.kubernetes.io/name: shop}
    annotations: {team: "12"}
  addresses: [{value: "2001:db8::1"}]
  listeners: [{name: http, port: 80, protocol: HTTP}]
