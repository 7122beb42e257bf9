# On a shared host, no annotation reaches another namespace's Service or client certificate, and
# that namespace's canary gets only the path that it names.
apiVersion: test/v1
kind: Setup
config: |
  kubernetes:
    ingress: {shared_hosts: [{host: shop.test, namespaces: [shop, guest]}]}
---
apiVersion: v1
kind: Service
metadata: {name: web, namespace: shop}
spec: {selector: {app: web}, ports: [{port: 80}]}
---
apiVersion: v1
kind: Service
metadata: {name: web, namespace: guest}
spec: {selector: {app: web}, ports: [{port: 80}]}
---
apiVersion: v1
kind: Secret
metadata: {name: client, namespace: shop}
stringData:
  tls.crt: ${a.crt}
  tls.key: ${a.key}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: main
  namespace: shop
  annotations:
    nginx.ingress.kubernetes.io/backend-protocol: HTTPS
    nginx.ingress.kubernetes.io/proxy-ssl-secret: client
spec:
  ingressClassName: cuttle
  rules:
  - host: shop.test
    http:
      paths:
      - {path: /, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}
      - {path: /beta, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: canary
  namespace: guest
  annotations:
    nginx.ingress.kubernetes.io/canary: "true"
    nginx.ingress.kubernetes.io/canary-weight: "10"
    nginx.ingress.kubernetes.io/canary-weight-total: all
spec:
  ingressClassName: cuttle
  rules:
  - host: shop.test
    http:
      paths:
      - {path: /beta, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: guest
  namespace: guest
  annotations:
    nginx.ingress.kubernetes.io/backend-protocol: HTTPS
    nginx.ingress.kubernetes.io/mirror-target: http://web.shop.svc$request_uri
    nginx.ingress.kubernetes.io/default-backend: shop/web
spec:
  ingressClassName: cuttle
  rules:
  - host: shop.test
    http:
      paths:
      - {path: /guest, pathType: Prefix, backend: {service: {name: web, port: {number: 80}}}}
