apiVersion: gateway.octopus.io/v1alpha1
kind: OctopusUpstream
metadata: {name: orders, namespace: shop}
spec: {targets: [{host: 10.1.0.7, port: 8080}]}
