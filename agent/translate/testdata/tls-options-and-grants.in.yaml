# A certificate from another namespace, our one TLS option, and one that is not ours.
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: edge}
spec:
  gatewayClassName: octopus
  listeners:
  - name: modern
    port: 443
    protocol: HTTPS
    tls:
      certificateRefs: [{name: a, namespace: certs}]
      options: {cuttle.dev/min-tls-version: "1.3"}
  - name: foreign
    port: 444
    protocol: HTTPS
    tls:
      certificateRefs: [{name: a, namespace: certs}]
      options: {example.com/ciphers: strong}
---
apiVersion: v1
kind: Secret
metadata: {name: a, namespace: certs}
stringData:
  tls.crt: ${a.crt}
  tls.key: ${a.key}
---
apiVersion: gateway.networking.k8s.io/v1
kind: ReferenceGrant
metadata: {name: gateways, namespace: certs}
spec:
  from: [{group: gateway.networking.k8s.io, kind: Gateway, namespace: default}]
  to: [{group: "", kind: Secret}]
