apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: octopusupstreams.gateway.octopus.io
spec:
  group: gateway.octopus.io
  scope: Namespaced
  names:
    kind: OctopusUpstream
    plural: octopusupstreams
    singular: octopusupstream
    shortNames: [oup]
    categories: [cuttle]
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - {name: Strategy, type: string, jsonPath: .spec.lbStrategy}
        - name: Accepted
          type: string
          jsonPath: .status.conditions[?(@.type=="Accepted")].status
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
      schema:
        openAPIV3Schema:
          description: A list of backends for the OctopusRoutes of its namespace.
          type: object
          required: [spec]
          # Every object keeps unknown keys, so that they fail closed. `additionalProperties: true`
          # would too, but kube-controller-manager crashes when an admission policy names such a kind.
          x-kubernetes-preserve-unknown-fields: true
          properties:
            apiVersion: {type: string}
            kind: {type: string}
            metadata: {type: object}
            spec:
              type: object
              x-kubernetes-preserve-unknown-fields: true
              properties:
                targets:
                  description: They are spoken to in plain HTTP.
                  type: array
                  items:
                    type: object
                    required: [host, port]
                    x-kubernetes-preserve-unknown-fields: true
                    properties:
                      host:
                        description: An IP address or a DNS name.
                        type: string
                      port: {type: integer, minimum: 0, maximum: 65535}
                      weight:
                        description: For the weighted strategy. Default 1.
                        type: integer
                        format: int64
                        minimum: 0
                        maximum: 4294967295
                lbStrategy:
                  description: adaptive (the default), round_robin, least_conn, weighted, random or ip_hash.
                  type: string
            status:
              type: object
              properties:
                observedGeneration: {type: integer, format: int64}
                conditions:
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [type]
                  items:
                    type: object
                    required: [type, status, reason, message, lastTransitionTime]
                    properties:
                      type: {type: string, maxLength: 316}
                      status: {type: string, enum: ["True", "False", Unknown]}
                      reason: {type: string, maxLength: 1024}
                      message: {type: string, maxLength: 32768}
                      observedGeneration: {type: integer, format: int64}
                      lastTransitionTime: {type: string, format: date-time}
