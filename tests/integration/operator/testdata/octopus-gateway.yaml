apiVersion: gateway.octopus.io/v1alpha1
kind: OctopusGateway
metadata: {name: web, namespace: shop}
spec: {isolation: dedicated}
