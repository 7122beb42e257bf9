apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: installations.cuttle.dev
spec:
  group: cuttle.dev
  scope: Cluster
  names: {kind: Installation, listKind: InstallationList, plural: installations, singular: installation}
  versions:
    - name: v1alpha1
      served: true
      storage: true
      schema:
        openAPIV3Schema:
          description: What holds for all that the operator creates. There is one, named default.
          type: object
          # Every object keeps unknown keys, so that they fail closed. `additionalProperties: true`
          # would too, but kube-controller-manager crashes when an admission policy names such a kind.
          x-kubernetes-preserve-unknown-fields: true
          properties:
            apiVersion: {type: string}
            kind: {type: string}
            metadata:
              type: object
              properties:
                name: {type: string, enum: [default]}
            spec:
              type: object
              x-kubernetes-preserve-unknown-fields: true
              properties:
                variant:
                  description: Standard, which is the default, or Hardened.
                  type: string
                registry:
                  description: Replaces the registry that the operator was built with.
                  type: string
                  pattern: ^[A-Za-z0-9][A-Za-z0-9_.:/-]*$
                imagePath:
                  description: Replaces the image's path in the registry.
                  type: string
                  pattern: ^[a-z0-9][a-z0-9_./-]*$
                imageTag:
                  description: Replaces the tag, which otherwise moves with the operator.
                  type: string
                  pattern: ^[A-Za-z0-9_][A-Za-z0-9_.-]*(@sha256:[0-9a-f]{64})?$
                imagePullPolicy:
                  type: string
                  enum: [Always, IfNotPresent, Never]
                imagePullSecrets:
                  description: >-
                    Secrets in the operator's namespace. Each dedicated gateway gets a copy, which
                    its tenant can read.
                  type: array
                  maxItems: 16
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [name]
                  items:
                    type: object
                    required: [name]
                    x-kubernetes-preserve-unknown-fields: true
                    properties:
                      name: {type: string, minLength: 1, maxLength: 180}
                mounts:
                  description: >-
                    Secrets and ConfigMaps in the operator's namespace, such as CA certificates.
                    Each dedicated gateway gets a copy, mounted as a folder, which its tenant can read.
                  type: array
                  maxItems: 16
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [path]
                  items:
                    type: object
                    required: [kind, name, path]
                    x-kubernetes-preserve-unknown-fields: true
                    properties:
                      kind: {type: string, enum: [ConfigMap, Secret]}
                      name: {type: string, minLength: 1, maxLength: 180}
                      path: {type: string, pattern: ^/, maxLength: 255}
                mixedProtocolServices:
                  description: >-
                    Puts TCP and UDP ports on one Service, which not every load balancer supports.
                    By default, UDP ports get a second Service of type LoadBalancer, and those of
                    HTTP/3 a third, which asks for the address of the first.
                  type: boolean
                rollout:
                  description: >-
                    Time for a load balancer's health checks to notice that a node has gained or
                    lost the pods of a dedicated gateway.
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                  properties:
                    minReadySeconds:
                      description: How long a new pod is ready before an old one is told to stop. By default, 10.
                      type: integer
                      minimum: 0
                      maximum: 300
                    preStopSleepSeconds:
                      description: How long the old pod then serves as before. By default, 65.
                      type: integer
                      minimum: 0
                      maximum: 3600
                certificates:
                  description: The certificates between the agents and dedicated gateways.
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                  properties:
                    caSecretName:
                      description: >-
                        A Secret in the operator's namespace with a CA's tls.crt and tls.key, to
                        issue them from. By default the operator makes and rotates a CA.
                      type: string
                      minLength: 1
                    propagationDelay:
                      description: >-
                        How long each step of a change of CA is given to reach every pod. By
                        default, 5m.
                      type: string
                      pattern: ^([0-9]{1,5}(h|m|s)){1,3}$
                pod:
                  description: Defaults for dedicated gateways. GatewayParameters replace them field by field.
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                  properties:
                    resources:
                      description: The proxy container's requests and limits.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                      properties:
                        requests:
                          type: object
                          additionalProperties: {x-kubernetes-int-or-string: true}
                        limits:
                          type: object
                          additionalProperties: {x-kubernetes-int-or-string: true}
                    nodeSelector:
                      type: object
                      additionalProperties: {type: string}
                    tolerations:
                      description: As in a Pod.
                      type: array
                      items: {type: object, x-kubernetes-preserve-unknown-fields: true}
                    affinity:
                      description: As in a Pod.
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                    topologySpreadConstraints:
                      description: As in a Pod.
                      type: array
                      items: {type: object, x-kubernetes-preserve-unknown-fields: true}
                    workers:
                      description: The proxy's threads. By default, one for each core that the pod may use.
                      type: integer
                      minimum: 1
                      maximum: 1024
                    logLevel:
                      type: string
                      enum: [debug, info, warn, error]
