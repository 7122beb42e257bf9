# A load balancer that has only a name has no address to share.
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
  - {name: https, port: 443, protocol: HTTPS, tls: {certificateRefs: [{name: a}]}}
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
  - {name: tcp-443, port: 443, protocol: TCP}
status: {loadBalancer: {ingress: [{hostname: lb.test}]}}
