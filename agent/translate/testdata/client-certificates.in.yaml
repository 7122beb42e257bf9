# Client certificates by default and by port. With no usable CA, handshakes fail.
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {name: edge}
spec:
  gatewayClassName: octopus
  tls:
    frontend:
      default:
        validation: {caCertificateRefs: [{group: "", kind: ConfigMap, name: ca}]}
      perPort:
      - port: 444
        tls:
          validation:
            mode: AllowInsecureFallback
            caCertificateRefs: [{group: "", kind: ConfigMap, name: ca}]
      - {port: 445, tls: {}}
      - port: 446
        tls:
          validation:
            caCertificateRefs:
            - {group: "", kind: Service, name: ca}
            - {group: "", kind: ConfigMap, name: empty}
  listeners:
  - {name: http, port: 80, protocol: HTTP}
  - {name: default, port: 443, protocol: HTTPS, tls: {certificateRefs: [{name: a}]}}
  - {name: optional, port: 444, protocol: HTTPS, tls: {certificateRefs: [{name: a}]}}
  - {name: open, port: 445, protocol: HTTPS, tls: {certificateRefs: [{name: a}]}}
  - {name: broken, port: 446, protocol: HTTPS, tls: {certificateRefs: [{name: a}]}}
---
apiVersion: v1
kind: Secret
metadata: {name: a}
stringData:
  tls.crt: ${a.crt}
  tls.key: ${a.key}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: ca}
data:
  ca.crt: ${a.crt}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: empty}
data:
  ca.crt: ""
