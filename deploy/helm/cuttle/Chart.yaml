apiVersion: v2
name: cuttle
description: A Kubernetes gateway for HTTP, gRPC, TLS, TCP and UDP, configured with Gateway API
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">= 1.30.0-0"
keywords: [gateway-api, ingress, proxy]
