# Listeners that share a port give one entry, and the admin port gives way to a listener.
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
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: web, namespace: shop}
spec:
  gatewayClassName: octopus
  listeners:
    - {name: a, port: 80, protocol: HTTP, hostname: a.test}
    - {name: b, port: 80, protocol: HTTP, hostname: b.test}
    - {name: dns-tcp, port: 53, protocol: TCP}
    - {name: dns-udp, port: 53, protocol: UDP}
    - {name: odd, port: 9904, protocol: TCP}
    - {name: unknown, port: 81, protocol: example.com/other}
