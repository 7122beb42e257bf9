# deploy/manifests/generate makes the CRD from crd.in.yaml and the schema in agent/policy. Edit those.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: trafficpolicies.cuttle.dev
  labels:
    gateway.networking.k8s.io/policy: Inherited
spec:
  group: cuttle.dev
  scope: Namespaced
  names:
    kind: TrafficPolicy
    plural: trafficpolicies
    singular: trafficpolicy
    shortNames: [ctp]
    categories: [cuttle]
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - {name: Kind, type: string, jsonPath: ".spec.targetRefs[0].kind"}
        - {name: Target, type: string, jsonPath: ".spec.targetRefs[0].name"}
        - name: Accepted
          type: string
          jsonPath: .status.ancestors[0].conditions[?(@.type=="Accepted")].status
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
      schema:
        # No field has a default here: one that is unset is left to other policies.
        openAPIV3Schema:
          description: Filters and settings for a Gateway, a listener, a route or a rule.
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
                targetRefs:
                  description: >-
                    Objects in this namespace. With none, the policy applies only where a route's
                    ExtensionRef filter names it.
                  type: array
                  maxItems: 16
                  items:
                    type: object
                    required: [kind, name]
                    x-kubernetes-preserve-unknown-fields: true
                    properties:
                      group:
                        description: By default, that of the kind.
                        type: string
                      kind:
                        type: string
                        enum: [Gateway, ListenerSet, HTTPRoute, GRPCRoute, TLSRoute, TCPRoute, UDPRoute, OctopusRoute, Ingress]
                      name: {type: string, minLength: 1, maxLength: 253}
                      sectionName:
                        description: The name of a listener or a rule.
                        type: string
                        minLength: 1
                        maxLength: 253
                defaults:
                  description: Each field holds where nothing closer to the route sets it.
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                  properties: &settings
                    disable:
                      description: >-
                        Settings to take nothing of from weaker policies, such as jwt or
                        filters/NAME. "authentication" stands for every way to authenticate.
                      type: array
                      maxItems: 64
                      items:
                        type: string
                        pattern: $DISABLE
$SETTINGS
                overrides:
                  description: Each field holds whatever is set closer to the route.
                  type: object
                  x-kubernetes-preserve-unknown-fields: true
                  properties: *settings
            status:
              type: object
              properties:
                ancestors:
                  type: array
                  maxItems: 16
                  items:
                    type: object
                    required: [ancestorRef, controllerName]
                    properties:
                      ancestorRef:
                        type: object
                        required: [name]
                        properties:
                          group: {type: string}
                          kind: {type: string}
                          namespace: {type: string}
                          name: {type: string}
                      controllerName: {type: string}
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
