# The edge is reached from outside, so only a dedicated Gateway can have nothing but a cluster IP.
apiVersion: test/v1
kind: Setup
dedicatedGateways: true
edgeService: edge
---
apiVersion: v1
kind: Service
metadata: {name: edge, namespace: cuttle-system}
spec:
  type: LoadBalancer
  clusterIP: 10.96.0.1
  clusterIPs: [10.96.0.1]
  ports: [{name: a, port: 80}, {name: b, port: 81}, {name: c, port: 82}]
status: {loadBalancer: {ingress: [{ip: 192.0.2.1}]}}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: both}
spec:
  gatewayClassName: octopus
  addresses: [{routability: Cluster}, {}]
  listeners: [{name: http, port: 80, protocol: HTTP}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: twice}
spec:
  gatewayClassName: octopus
  addresses: [{}, {}]
  listeners: [{name: http, port: 80, protocol: HTTP, hostname: twice.test}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: inside}
spec:
  gatewayClassName: octopus
  addresses: [{routability: Cluster}]
  listeners: [{name: http, port: 81, protocol: HTTP}]
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: unknown}
spec:
  gatewayClassName: octopus
  addresses: [{routability: example.com/vpc}]
  listeners: [{name: http, port: 82, protocol: HTTP}]
---
apiVersion: cuttle.dev/v1alpha1
kind: GatewayParameters
metadata: {name: own}
spec:
  isolation: dedicated
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: dedicated, uid: its-uid}
spec:
  gatewayClassName: octopus
  infrastructure: {parametersRef: {group: cuttle.dev, kind: GatewayParameters, name: own}}
  addresses: [{routability: Cluster}]
  listeners: [{name: http, port: 80, protocol: HTTP}]
---
apiVersion: v1
kind: Service
metadata:
  name: dedicated-cuttle
  ownerReferences: [{apiVersion: gateway.networking.k8s.io/v1, kind: Gateway, name: dedicated, uid: its-uid, controller: true}]
spec: {type: ClusterIP, clusterIP: 10.96.0.2, clusterIPs: [10.96.0.2], ports: [{name: tcp-80, port: 80}]}
