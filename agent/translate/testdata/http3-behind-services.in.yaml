# HTTP/3 is reached only where its UDP port is at the address of the TCP port.
apiVersion: test/v1
kind: Setup
edgeService: edge
---
apiVersion: v1
kind: Secret
metadata: {name: a, namespace: default}
stringData:
  tls.crt: ${a.crt}
  tls.key: ${a.key}
---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: edge}
spec:
  gatewayClassName: octopus
  listeners:
  - {name: mixed, port: 441, protocol: HTTPS, tls: {certificateRefs: [{name: a}]}}
  - {name: shared, port: 442, protocol: HTTPS, tls: {certificateRefs: [{name: a}]}}
  - {name: elsewhere, port: 443, protocol: HTTPS, tls: {certificateRefs: [{name: a}]}}
  - {name: missing, port: 444, protocol: HTTPS, tls: {certificateRefs: [{name: a}]}}
  - {name: refused, port: 445, protocol: HTTPS, tls: {certificateRefs: [{name: a}]}}
  - {name: closed, port: 446, protocol: HTTPS, tls: {certificateRefs: [{name: a}]}}
---
apiVersion: cuttle.dev/v1alpha1
kind: TrafficPolicy
metadata: {name: all}
spec:
  targetRefs: [{kind: Gateway, name: edge}]
  defaults: {clients: {http3: true}}
---
apiVersion: v1
kind: Service
metadata: {name: edge, namespace: cuttle-system}
spec:
  type: LoadBalancer
  selector: {app: edge}
  ports:
  - {name: tcp-441, port: 441, protocol: TCP}
  - {name: tcp-442, port: 442, protocol: TCP}
  - {name: tcp-443, port: 443, protocol: TCP}
  - {name: tcp-444, port: 444, protocol: TCP}
  - {name: tcp-445, port: 445, protocol: TCP}
  - {name: udp-441, port: 441, protocol: UDP}
status: {loadBalancer: {ingress: [{ip: 10.9.0.1}]}}
---
apiVersion: v1
kind: Service
metadata: {name: edge-http3, namespace: cuttle-system}
spec:
  type: LoadBalancer
  selector: {app: edge}
  ports:
  - {name: udp-442, port: 442, protocol: UDP}
  - {name: udp-445, port: 445, protocol: UDP}
status: {loadBalancer: {ingress: [{ip: 10.9.0.1, ports: [{port: 445, protocol: UDP, error: PortTaken}]}]}}
---
apiVersion: v1
kind: Service
metadata: {name: edge-udp, namespace: cuttle-system}
spec:
  type: LoadBalancer
  selector: {app: edge}
  ports:
  - {name: udp-443, port: 443, protocol: UDP}
status: {loadBalancer: {ingress: [{ip: 10.9.0.2}]}}
