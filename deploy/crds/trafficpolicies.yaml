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
                        pattern: ^(clientCertificate|requestId|securityHeaders|transform|bodyLimit|ipRules|authentication|mtls|jwt|apiKey|basicAuth|introspection|forwardAuth|authorization|rateLimit|connectionLimit|extProc|relocate|headers|errorPages|compression|bandwidthLimit|timeouts|retry|cookieAffinity|cors|rewrite|balancing|healthCheck|ejection|circuitBreaker|backendConnection|backendTls|clients|(scripts|filters)/[-a-z0-9]+)$
                    clientCertificate:
                      description: "Checks the client's certificate after the handshake, and describes it to the backend."
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                      properties:
                        caCertificates: {"type":"string"}
                        caCertificateRef:
                          description: "A ConfigMap or a Secret with PEM certificates in ca.crt, and any CRLs in ca.crl."
                          type: object
                          required: [name]
                          x-kubernetes-preserve-unknown-fields: true
                          properties:
                            kind: {"type":"string","enum":["ConfigMap","Secret"]}
                            name: {"type":"string","maxLength":253,"pattern":"^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$"}
                            namespace: {"type":"string","maxLength":63,"pattern":"^[a-z0-9]([-a-z0-9]*[a-z0-9])?$"}
                        mode: {"type":"string","enum":["required","optional","anyIssuer"]}
                        maxIntermediates: {"type":"integer","minimum":0,"maximum":8}
                        subjectRegex: {"type":"string"}
                        plainHttp: {"type":"string","enum":["refuse","redirect","allow"]}
                        errorPage: {"type":"string"}
                        forwardCertificate: {"type":"boolean"}
                        errorFormat: {"type":"string","enum":["json","text"]}
                    requestId:
                      description: "Gives each request an id."
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                      properties:
                        header: {"type":"string"}
                        format: {"type":"string","enum":["uuid","hex"]}
                        trustClient: {"type":"boolean"}
                        anyClientId: {"type":"boolean"}
                        response: {"type":"boolean"}
                    securityHeaders:
                      description: "Adds headers to responses. \"\" leaves one out."
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                      properties:
                        hsts: {"type":"string"}
                        csp: {"type":"string"}
                        frameOptions: {"type":"string"}
                        contentTypeOptions: {"type":"string"}
                        xssProtection: {"type":"string"}
                        referrerPolicy: {"type":"string"}
                        permissionsPolicy: {"type":"string"}
                        overwrite: {"type":"boolean"}
                    transform:
                      description: "Rewrites, redirects or answers a request, by steps with variables."
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                      properties:
                        firstSteps:
                          type: "array"
                          maxItems: 256
                          items:
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                            properties:
                              when:
                                type: "array"
                                maxItems: 16
                                items:
                                  type: object
                                  required: [value]
                                  x-kubernetes-preserve-unknown-fields: true
                                  properties:
                                    value: {"type":"string"}
                                    equals: {"type":"string"}
                                    matches: {"type":"string"}
                                    negate: {"type":"boolean"}
                              set:
                                type: object
                                required: [name]
                                x-kubernetes-preserve-unknown-fields: true
                                properties:
                                  name: {"type":"string"}
                                  value: {"type":"string"}
                              rewrite:
                                type: object
                                required: [regex, to]
                                x-kubernetes-preserve-unknown-fields: true
                                properties:
                                  regex: {"type":"string"}
                                  to: {"type":"string"}
                                  flag: {"type":"string","enum":["none","last","break","redirect","permanent"]}
                              stop: {"type":"boolean"}
                              respond:
                                type: object
                                required: [status]
                                x-kubernetes-preserve-unknown-fields: true
                                properties:
                                  status: {"type":"integer","minimum":200,"maximum":599}
                                  text: {"type":"string"}
                                  location: {"type":"string"}
                              then:
                                type: "array"
                                maxItems: 256
                                items:
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                                  properties:
                                    when:
                                      type: "array"
                                      maxItems: 16
                                      items:
                                        type: object
                                        required: [value]
                                        x-kubernetes-preserve-unknown-fields: true
                                        properties:
                                          value: {"type":"string"}
                                          equals: {"type":"string"}
                                          matches: {"type":"string"}
                                          negate: {"type":"boolean"}
                                    set:
                                      type: object
                                      required: [name]
                                      x-kubernetes-preserve-unknown-fields: true
                                      properties:
                                        name: {"type":"string"}
                                        value: {"type":"string"}
                                    rewrite:
                                      type: object
                                      required: [regex, to]
                                      x-kubernetes-preserve-unknown-fields: true
                                      properties:
                                        regex: {"type":"string"}
                                        to: {"type":"string"}
                                        flag: {"type":"string","enum":["none","last","break","redirect","permanent"]}
                                    stop: {"type":"boolean"}
                                    respond:
                                      type: object
                                      required: [status]
                                      x-kubernetes-preserve-unknown-fields: true
                                      properties:
                                        status: {"type":"integer","minimum":200,"maximum":599}
                                        text: {"type":"string"}
                                        location: {"type":"string"}
                        steps:
                          type: "array"
                          maxItems: 256
                          items:
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                            properties:
                              when:
                                type: "array"
                                maxItems: 16
                                items:
                                  type: object
                                  required: [value]
                                  x-kubernetes-preserve-unknown-fields: true
                                  properties:
                                    value: {"type":"string"}
                                    equals: {"type":"string"}
                                    matches: {"type":"string"}
                                    negate: {"type":"boolean"}
                              set:
                                type: object
                                required: [name]
                                x-kubernetes-preserve-unknown-fields: true
                                properties:
                                  name: {"type":"string"}
                                  value: {"type":"string"}
                              rewrite:
                                type: object
                                required: [regex, to]
                                x-kubernetes-preserve-unknown-fields: true
                                properties:
                                  regex: {"type":"string"}
                                  to: {"type":"string"}
                                  flag: {"type":"string","enum":["none","last","break","redirect","permanent"]}
                              stop: {"type":"boolean"}
                              respond:
                                type: object
                                required: [status]
                                x-kubernetes-preserve-unknown-fields: true
                                properties:
                                  status: {"type":"integer","minimum":200,"maximum":599}
                                  text: {"type":"string"}
                                  location: {"type":"string"}
                              then:
                                type: "array"
                                maxItems: 256
                                items:
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                                  properties:
                                    when:
                                      type: "array"
                                      maxItems: 16
                                      items:
                                        type: object
                                        required: [value]
                                        x-kubernetes-preserve-unknown-fields: true
                                        properties:
                                          value: {"type":"string"}
                                          equals: {"type":"string"}
                                          matches: {"type":"string"}
                                          negate: {"type":"boolean"}
                                    set:
                                      type: object
                                      required: [name]
                                      x-kubernetes-preserve-unknown-fields: true
                                      properties:
                                        name: {"type":"string"}
                                        value: {"type":"string"}
                                    rewrite:
                                      type: object
                                      required: [regex, to]
                                      x-kubernetes-preserve-unknown-fields: true
                                      properties:
                                        regex: {"type":"string"}
                                        to: {"type":"string"}
                                        flag: {"type":"string","enum":["none","last","break","redirect","permanent"]}
                                    stop: {"type":"boolean"}
                                    respond:
                                      type: object
                                      required: [status]
                                      x-kubernetes-preserve-unknown-fields: true
                                      properties:
                                        status: {"type":"integer","minimum":200,"maximum":599}
                                        text: {"type":"string"}
                                        location: {"type":"string"}
                        lastSteps:
                          type: "array"
                          maxItems: 256
                          items:
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                            properties:
                              when:
                                type: "array"
                                maxItems: 16
                                items:
                                  type: object
                                  required: [value]
                                  x-kubernetes-preserve-unknown-fields: true
                                  properties:
                                    value: {"type":"string"}
                                    equals: {"type":"string"}
                                    matches: {"type":"string"}
                                    negate: {"type":"boolean"}
                              set:
                                type: object
                                required: [name]
                                x-kubernetes-preserve-unknown-fields: true
                                properties:
                                  name: {"type":"string"}
                                  value: {"type":"string"}
                              rewrite:
                                type: object
                                required: [regex, to]
                                x-kubernetes-preserve-unknown-fields: true
                                properties:
                                  regex: {"type":"string"}
                                  to: {"type":"string"}
                                  flag: {"type":"string","enum":["none","last","break","redirect","permanent"]}
                              stop: {"type":"boolean"}
                              respond:
                                type: object
                                required: [status]
                                x-kubernetes-preserve-unknown-fields: true
                                properties:
                                  status: {"type":"integer","minimum":200,"maximum":599}
                                  text: {"type":"string"}
                                  location: {"type":"string"}
                              then:
                                type: "array"
                                maxItems: 256
                                items:
                                  type: object
                                  x-kubernetes-preserve-unknown-fields: true
                                  properties:
                                    when:
                                      type: "array"
                                      maxItems: 16
                                      items:
                                        type: object
                                        required: [value]
                                        x-kubernetes-preserve-unknown-fields: true
                                        properties:
                                          value: {"type":"string"}
                                          equals: {"type":"string"}
                                          matches: {"type":"string"}
                                          negate: {"type":"boolean"}
                                    set:
                                      type: object
                                      required: [name]
                                      x-kubernetes-preserve-unknown-fields: true
                                      properties:
                                        name: {"type":"string"}
                                        value: {"type":"string"}
                                    rewrite:
                                      type: object
                                      required: [regex, to]
                                      x-kubernetes-preserve-unknown-fields: true
                                      properties:
                                        regex: {"type":"string"}
                                        to: {"type":"string"}
                                        flag: {"type":"string","enum":["none","last","break","redirect","permanent"]}
                                    stop: {"type":"boolean"}
                                    respond:
                                      type: object
                                      required: [status]
                                      x-kubernetes-preserve-unknown-fields: true
                                      properties:
                                        status: {"type":"integer","minimum":200,"maximum":599}
                                        text: {"type":"string"}
                                        location: {"type":"string"}
                        redirectBase: {"type":"string"}
                        contentType: {"type":"string"}
                        guard: {"type":"boolean"}
                    bodyLimit:
                      description: "Answers 413 to a longer request body."
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                      properties:
                        maxBytes: {"type":"integer","format":"int64","minimum":0}
                        bufferBytes: {"type":"integer","format":"int64","minimum":0}
                        errorFormat: {"type":"string","enum":["json","text"]}
                    ipRules:
                      description: "Answers 403 by client address. Deny beats allow."
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                      properties:
                        allow: {"type":"array","items":{"type":"string"}}
                        deny: {"type":"array","items":{"type":"string"}}
                        rules:
                          type: "array"
                          maxItems: 256
                          items:
                            type: object
                            required: [action]
                            x-kubernetes-preserve-unknown-fields: true
                            properties:
                              action: {"type":"string","enum":["allow","deny"]}
                              addresses: {"type":"array","items":{"type":"string"}}
                              methods: {"type":"array","items":{"type":"string"}}
                              exceptMethods: {"type":"array","items":{"type":"string"}}
                        errorFormat: {"type":"string","enum":["json","text"]}
                    authentication:
                      description: "Whether a request needs all the credentials below, or any one."
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                      properties:
                        require: {"type":"string","enum":["all","any"]}
                    mtls:
                      description: "Takes the principal from the client's certificate."
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                      properties:
                        caCertificates: {"type":"string"}
                        caCertificateRef:
                          description: "A ConfigMap or a Secret with PEM certificates in ca.crt, and any CRLs in ca.crl."
                          type: object
                          required: [name]
                          x-kubernetes-preserve-unknown-fields: true
                          properties:
                            kind: {"type":"string","enum":["ConfigMap","Secret"]}
                            name: {"type":"string","maxLength":253,"pattern":"^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$"}
                            namespace: {"type":"string","maxLength":63,"pattern":"^[a-z0-9]([-a-z0-9]*[a-z0-9])?$"}
                        identity: {"type":"string","enum":["commonName","uriName","dnsName","none"]}
                        roles: {"type":"object","additionalProperties":{"type":"array","items":{"type":"string"}}}
                        provider: {"type":"string"}
                        mode: {"type":"string","enum":["required","optional"]}
                        skipPaths: {"type":"array","items":{"type":"string"}}
                        identityHeaders:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                          properties:
                            principal: {"type":"string"}
                            roles: {"type":"string"}
                            scopes: {"type":"string"}
                        claimHeaders: {"type":"object","additionalProperties":{"type":"string"}}
                        errorFormat: {"type":"string","enum":["json","text"]}
                        cache:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                          properties:
                            ttl: {"type":"string","pattern":"^([0-9]{1,5}(h|m|s|ms)){1,4}$"}
                            maxEntries: {"type":"integer","minimum":1,"maximum":2147483647}
                    jwt:
                      description: "Checks a JSON Web Token."
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                      properties:
                        secretRef:
                          description: "An entry of a Secret. Elsewhere it needs a ReferenceGrant."
                          type: object
                          required: [name, key]
                          x-kubernetes-preserve-unknown-fields: true
                          properties:
                            name: {"type":"string","maxLength":253,"pattern":"^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$"}
                            namespace: {"type":"string","maxLength":63,"pattern":"^[a-z0-9]([-a-z0-9]*[a-z0-9])?$"}
                            key: {"type":"string"}
                        publicKey: {"type":"string"}
                        publicKeyRef:
                          description: "An entry of a ConfigMap. Elsewhere it needs a ReferenceGrant."
                          type: object
                          required: [name, key]
                          x-kubernetes-preserve-unknown-fields: true
                          properties:
                            name: {"type":"string","maxLength":253,"pattern":"^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$"}
                            namespace: {"type":"string","maxLength":63,"pattern":"^[a-z0-9]([-a-z0-9]*[a-z0-9])?$"}
                            key: {"type":"string"}
                        jwks: {"type":"string"}
                        jwksRef:
                          description: "An entry of a ConfigMap. Elsewhere it needs a ReferenceGrant."
                          type: object
                          required: [name, key]
                          x-kubernetes-preserve-unknown-fields: true
                          properties:
                            name: {"type":"string","maxLength":253,"pattern":"^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$"}
                            namespace: {"type":"string","maxLength":63,"pattern":"^[a-z0-9]([-a-z0-9]*[a-z0-9])?$"}
                            key: {"type":"string"}
                        jwksUrl: {"type":"string"}
                        jwksTokenRef:
                          description: "An entry of a Secret. Elsewhere it needs a ReferenceGrant."
                          type: object
                          required: [name, key]
                          x-kubernetes-preserve-unknown-fields: true
                          properties:
                            name: {"type":"string","maxLength":253,"pattern":"^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$"}
                            namespace: {"type":"string","maxLength":63,"pattern":"^[a-z0-9]([-a-z0-9]*[a-z0-9])?$"}
                            key: {"type":"string"}
                        discovery: {"type":"boolean"}
                        issuer: {"type":"string"}
                        algorithms: {"type":"array","items":{"type":"string"}}
                        types: {"type":"array","items":{"type":"string"}}
                        leeway: {"type":"string","pattern":"^([0-9]{1,5}(h|m|s|ms)){1,4}$"}
                        refresh:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                          properties:
                            interval: {"type":"string","pattern":"^([0-9]{1,5}(h|m|s|ms)){1,4}$"}
                            minInterval: {"type":"string","pattern":"^([0-9]{1,5}(h|m|s|ms)){1,4}$"}
                            maxStale: {"type":"string","pattern":"^([0-9]{1,5}(h|m|s|ms)){1,4}$"}
                            timeout: {"type":"string","pattern":"^([0-9]{1,5}(h|m|s|ms)){1,4}$"}
                        token:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                          properties:
                            header: {"type":"string"}
                            prefix: {"type":"string"}
                            cookie: {"type":"string"}
                            queryParameter: {"type":"string"}
                        claims:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                          properties:
                            subject: {"type":"string"}
                            name: {"type":"string"}
                            roles: {"type":"string"}
                            scopes: {"type":"string"}
                        audiences: {"type":"array","items":{"type":"string"}}
                        requiredScopes: {"type":"array","items":{"type":"string"}}
                        forwardCredentials: {"type":"boolean","description":"Whether the backend gets the client's credentials. By default only that of a route in this policy's namespace does."}
                        provider: {"type":"string"}
                        mode: {"type":"string","enum":["required","optional"]}
                        skipPaths: {"type":"array","items":{"type":"string"}}
                        identityHeaders:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                          properties:
                            principal: {"type":"string"}
                            roles: {"type":"string"}
                            scopes: {"type":"string"}
                        claimHeaders: {"type":"object","additionalProperties":{"type":"string"}}
                        errorFormat: {"type":"string","enum":["json","text"]}
                        cache:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                          properties:
                            ttl: {"type":"string","pattern":"^([0-9]{1,5}(h|m|s|ms)){1,4}$"}
                            maxEntries: {"type":"integer","minimum":1,"maximum":2147483647}
                        caCertificateRef:
                          description: "A ConfigMap or a Secret with PEM certificates in ca.crt, and any CRLs in ca.crl."
                          type: object
                          required: [name]
                          x-kubernetes-preserve-unknown-fields: true
                          properties:
                            kind: {"type":"string","enum":["ConfigMap","Secret"]}
                            name: {"type":"string","maxLength":253,"pattern":"^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$"}
                            namespace: {"type":"string","maxLength":63,"pattern":"^[a-z0-9]([-a-z0-9]*[a-z0-9])?$"}
                    apiKey:
                      description: "Checks a key in a header or the query."
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                      properties:
                        header: {"type":"string"}
                        queryParameter: {"type":"string"}
                        keys:
                          type: "array"
                          maxItems: 256
                          items:
                            type: object
                            required: [name, keyRef]
                            x-kubernetes-preserve-unknown-fields: true
                            properties:
                              name: {"type":"string"}
                              keyRef:
                                description: "An entry of a Secret. Elsewhere it needs a ReferenceGrant."
                                type: object
                                required: [name, key]
                                x-kubernetes-preserve-unknown-fields: true
                                properties:
                                  name: {"type":"string","maxLength":253,"pattern":"^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$"}
                                  namespace: {"type":"string","maxLength":63,"pattern":"^[a-z0-9]([-a-z0-9]*[a-z0-9])?$"}
                                  key: {"type":"string"}
                              roles: {"type":"array","items":{"type":"string"}}
                              scopes: {"type":"array","items":{"type":"string"}}
                              requestsPerMinute: {"type":"integer","format":"int64","minimum":0}
                        validator:
                          type: object
                          required: [url]
                          x-kubernetes-preserve-unknown-fields: true
                          properties:
                            url: {"type":"string"}
                            timeout: {"type":"string","pattern":"^([0-9]{1,5}(h|m|s|ms)){1,4}$"}
                        forwardCredentials: {"type":"boolean","description":"Whether the backend gets the client's credentials. By default only that of a route in this policy's namespace does."}
                        provider: {"type":"string"}
                        mode: {"type":"string","enum":["required","optional"]}
                        skipPaths: {"type":"array","items":{"type":"string"}}
                        identityHeaders:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                          properties:
                            principal: {"type":"string"}
                            roles: {"type":"string"}
                            scopes: {"type":"string"}
                        claimHeaders: {"type":"object","additionalProperties":{"type":"string"}}
                        errorFormat: {"type":"string","enum":["json","text"]}
                        cache:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                          properties:
                            ttl: {"type":"string","pattern":"^([0-9]{1,5}(h|m|s|ms)){1,4}$"}
                            maxEntries: {"type":"integer","minimum":1,"maximum":2147483647}
                        caCertificateRef:
                          description: "A ConfigMap or a Secret with PEM certificates in ca.crt, and any CRLs in ca.crl."
                          type: object
                          required: [name]
                          x-kubernetes-preserve-unknown-fields: true
                          properties:
                            kind: {"type":"string","enum":["ConfigMap","Secret"]}
                            name: {"type":"string","maxLength":253,"pattern":"^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$"}
                            namespace: {"type":"string","maxLength":63,"pattern":"^[a-z0-9]([-a-z0-9]*[a-z0-9])?$"}
                    basicAuth:
                      description: "Checks a user name and password against an htpasswd file."
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                      properties:
                        htpasswdRef:
                          description: "An entry of a Secret. Elsewhere it needs a ReferenceGrant."
                          type: object
                          required: [name, key]
                          x-kubernetes-preserve-unknown-fields: true
                          properties:
                            name: {"type":"string","maxLength":253,"pattern":"^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$"}
                            namespace: {"type":"string","maxLength":63,"pattern":"^[a-z0-9]([-a-z0-9]*[a-z0-9])?$"}
                            key: {"type":"string"}
                        users:
                          type: "array"
                          maxItems: 1024
                          items:
                            type: object
                            required: [name, hashRef]
                            x-kubernetes-preserve-unknown-fields: true
                            properties:
                              name: {"type":"string"}
                              hashRef:
                                description: "An entry of a Secret. Elsewhere it needs a ReferenceGrant."
                                type: object
                                required: [name, key]
                                x-kubernetes-preserve-unknown-fields: true
                                properties:
                                  name: {"type":"string","maxLength":253,"pattern":"^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$"}
                                  namespace: {"type":"string","maxLength":63,"pattern":"^[a-z0-9]([-a-z0-9]*[a-z0-9])?$"}
                                  key: {"type":"string"}
                        legacyHashes: {"type":"boolean"}
                        realm: {"type":"string"}
                        roles: {"type":"object","additionalProperties":{"type":"array","items":{"type":"string"}}}
                        forwardCredentials: {"type":"boolean","description":"Whether the backend gets the client's credentials. By default only that of a route in this policy's namespace does."}
                        provider: {"type":"string"}
                        mode: {"type":"string","enum":["required","optional"]}
                        skipPaths: {"type":"array","items":{"type":"string"}}
                        identityHeaders:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                          properties:
                            principal: {"type":"string"}
                            roles: {"type":"string"}
                            scopes: {"type":"string"}
                        claimHeaders: {"type":"object","additionalProperties":{"type":"string"}}
                        errorFormat: {"type":"string","enum":["json","text"]}
                        cache:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                          properties:
                            ttl: {"type":"string","pattern":"^([0-9]{1,5}(h|m|s|ms)){1,4}$"}
                            maxEntries: {"type":"integer","minimum":1,"maximum":2147483647}
                        caCertificateRef:
                          description: "A ConfigMap or a Secret with PEM certificates in ca.crt, and any CRLs in ca.crl."
                          type: object
                          required: [name]
                          x-kubernetes-preserve-unknown-fields: true
                          properties:
                            kind: {"type":"string","enum":["ConfigMap","Secret"]}
                            name: {"type":"string","maxLength":253,"pattern":"^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$"}
                            namespace: {"type":"string","maxLength":63,"pattern":"^[a-z0-9]([-a-z0-9]*[a-z0-9])?$"}
                    introspection:
                      description: "Asks an RFC 7662 endpoint about an opaque token."
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                      properties:
                        url: {"type":"string"}
                        clientId: {"type":"string"}
                        clientSecretRef:
                          description: "An entry of a Secret. Elsewhere it needs a ReferenceGrant."
                          type: object
                          required: [name, key]
                          x-kubernetes-preserve-unknown-fields: true
                          properties:
                            name: {"type":"string","maxLength":253,"pattern":"^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$"}
                            namespace: {"type":"string","maxLength":63,"pattern":"^[a-z0-9]([-a-z0-9]*[a-z0-9])?$"}
                            key: {"type":"string"}
                        caCertificateRef:
                          description: "A ConfigMap or a Secret with PEM certificates in ca.crt, and any CRLs in ca.crl."
                          type: object
                          required: [name]
                          x-kubernetes-preserve-unknown-fields: true
                          properties:
                            kind: {"type":"string","enum":["ConfigMap","Secret"]}
                            name: {"type":"string","maxLength":253,"pattern":"^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$"}
                            namespace: {"type":"string","maxLength":63,"pattern":"^[a-z0-9]([-a-z0-9]*[a-z0-9])?$"}
                        timeout: {"type":"string","pattern":"^([0-9]{1,5}(h|m|s|ms)){1,4}$"}
                        tenant:
                          type: object
                          required: [baseDomain, layout]
                          x-kubernetes-preserve-unknown-fields: true
                          properties:
                            baseDomain: {"type":"string"}
                            layout: {"type":"array","items":{"type":"string"}}
                            namespaces: {"type":"array","items":{"type":"string"}}
                            excludedNamespaces: {"type":"array","items":{"type":"string"}}
                        token:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                          properties:
                            header: {"type":"string"}
                            prefix: {"type":"string"}
                            cookie: {"type":"string"}
                            queryParameter: {"type":"string"}
                        claims:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                          properties:
                            subject: {"type":"string"}
                            name: {"type":"string"}
                            roles: {"type":"string"}
                            scopes: {"type":"string"}
                        audiences: {"type":"array","items":{"type":"string"}}
                        requiredScopes: {"type":"array","items":{"type":"string"}}
                        forwardCredentials: {"type":"boolean","description":"Whether the backend gets the client's credentials. By default only that of a route in this policy's namespace does."}
                        provider: {"type":"string"}
                        mode: {"type":"string","enum":["required","optional"]}
                        skipPaths: {"type":"array","items":{"type":"string"}}
                        identityHeaders:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                          properties:
                            principal: {"type":"string"}
                            roles: {"type":"string"}
                            scopes: {"type":"string"}
                        claimHeaders: {"type":"object","additionalProperties":{"type":"string"}}
                        errorFormat: {"type":"string","enum":["json","text"]}
                        cache:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                          properties:
                            ttl: {"type":"string","pattern":"^([0-9]{1,5}(h|m|s|ms)){1,4}$"}
                            maxEntries: {"type":"integer","minimum":1,"maximum":2147483647}
                    forwardAuth:
                      description: "Asks a service such as oauth2-proxy."
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                      properties:
                        url: {"type":"string"}
                        target: {"type":"string"}
                        method: {"type":"string"}
                        setHeaders:
                          type: "array"
                          maxItems: 64
                          items:
                            type: object
                            required: [name]
                            x-kubernetes-preserve-unknown-fields: true
                            properties:
                              name: {"type":"string"}
                              value: {"type":"string"}
                        requestHeaders: {"type":"array","items":{"type":"string"}}
                        responseHeaders: {"type":"array","items":{"type":"string"}}
                        principalFrom:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                          properties:
                            subject: {"type":"string"}
                            roles: {"type":"string"}
                            scopes: {"type":"string"}
                            separator: {"type":"string","minLength":1,"maxLength":1}
                        relayDenials: {"type":"boolean"}
                        statusOnly: {"type":"boolean"}
                        cookiesOnErrors: {"type":"boolean"}
                        answerVariables: {"type":"boolean"}
                        cacheKey: {"type":"string"}
                        cacheStatuses:
                          type: "array"
                          maxItems: 64
                          items:
                            type: object
                            required: [ttl]
                            x-kubernetes-preserve-unknown-fields: true
                            properties:
                              status: {"type":"integer","minimum":200,"maximum":599}
                              ttl: {"type":"string","pattern":"^([0-9]{1,5}(h|m|s|ms)){1,4}$"}
                        signInLocation: {"type":"string"}
                        signInUrl: {"type":"string"}
                        timeout: {"type":"string","pattern":"^([0-9]{1,5}(h|m|s|ms)){1,4}$"}
                        sessionCookies: {"type":"array","items":{"type":"string"},"maxItems":64,"description":"The cookies that are credentials, each a name or a prefix that ends in *. By default all are."}
                        forwardCredentials: {"type":"boolean","description":"Whether the backend gets the client's credentials. By default only that of a route in this policy's namespace does."}
                        provider: {"type":"string"}
                        mode: {"type":"string","enum":["required","optional"]}
                        skipPaths: {"type":"array","items":{"type":"string"}}
                        identityHeaders:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                          properties:
                            principal: {"type":"string"}
                            roles: {"type":"string"}
                            scopes: {"type":"string"}
                        claimHeaders: {"type":"object","additionalProperties":{"type":"string"}}
                        errorFormat: {"type":"string","enum":["json","text"]}
                        cache:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                          properties:
                            ttl: {"type":"string","pattern":"^([0-9]{1,5}(h|m|s|ms)){1,4}$"}
                            maxEntries: {"type":"integer","minimum":1,"maximum":2147483647}
                        caCertificateRef:
                          description: "A ConfigMap or a Secret with PEM certificates in ca.crt, and any CRLs in ca.crl."
                          type: object
                          required: [name]
                          x-kubernetes-preserve-unknown-fields: true
                          properties:
                            kind: {"type":"string","enum":["ConfigMap","Secret"]}
                            name: {"type":"string","maxLength":253,"pattern":"^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$"}
                            namespace: {"type":"string","maxLength":63,"pattern":"^[a-z0-9]([-a-z0-9]*[a-z0-9])?$"}
                    authorization:
                      description: "Decides what the principal may do."
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                      properties:
                        roles: {"type":"array","items":{"type":"string"}}
                        scopes: {"type":"array","items":{"type":"string"}}
                        rules:
                          type: "array"
                          items:
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                            properties:
                              action: {"type":"string","enum":["allow","deny"]}
                              name: {"type":"string"}
                              methods: {"type":"array","items":{"type":"string"}}
                              paths: {"type":"array","items":{"type":"string"}}
                              principals: {"type":"array","items":{"type":"string"}}
                              roles: {"type":"array","items":{"type":"string"}}
                              scopes: {"type":"array","items":{"type":"string"}}
                              claims: {"type":"object","additionalProperties":{"type":"array","items":{"type":"string"}}}
                        defaultAction: {"type":"string","enum":["allow","deny"]}
                        allowAnonymous: {"type":"boolean"}
                        opa:
                          type: object
                          required: [url]
                          x-kubernetes-preserve-unknown-fields: true
                          properties:
                            url: {"type":"string"}
                            tokenRef:
                              description: "An entry of a Secret. Elsewhere it needs a ReferenceGrant."
                              type: object
                              required: [name, key]
                              x-kubernetes-preserve-unknown-fields: true
                              properties:
                                name: {"type":"string","maxLength":253,"pattern":"^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$"}
                                namespace: {"type":"string","maxLength":63,"pattern":"^[a-z0-9]([-a-z0-9]*[a-z0-9])?$"}
                                key: {"type":"string"}
                            requestHeaders: {"type":"array","items":{"type":"string"}}
                            timeout: {"type":"string","pattern":"^([0-9]{1,5}(h|m|s|ms)){1,4}$"}
                            cache:
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                              properties:
                                ttl: {"type":"string","pattern":"^([0-9]{1,5}(h|m|s|ms)){1,4}$"}
                                maxEntries: {"type":"integer","minimum":1,"maximum":2147483647}
                            failOpen: {"type":"boolean"}
                        authzen:
                          type: object
                          required: [url]
                          x-kubernetes-preserve-unknown-fields: true
                          properties:
                            subjectType: {"type":"string"}
                            resourceType: {"type":"string"}
                            url: {"type":"string"}
                            tokenRef:
                              description: "An entry of a Secret. Elsewhere it needs a ReferenceGrant."
                              type: object
                              required: [name, key]
                              x-kubernetes-preserve-unknown-fields: true
                              properties:
                                name: {"type":"string","maxLength":253,"pattern":"^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$"}
                                namespace: {"type":"string","maxLength":63,"pattern":"^[a-z0-9]([-a-z0-9]*[a-z0-9])?$"}
                                key: {"type":"string"}
                            requestHeaders: {"type":"array","items":{"type":"string"}}
                            timeout: {"type":"string","pattern":"^([0-9]{1,5}(h|m|s|ms)){1,4}$"}
                            cache:
                              type: object
                              x-kubernetes-preserve-unknown-fields: true
                              properties:
                                ttl: {"type":"string","pattern":"^([0-9]{1,5}(h|m|s|ms)){1,4}$"}
                                maxEntries: {"type":"integer","minimum":1,"maximum":2147483647}
                            failOpen: {"type":"boolean"}
                        route:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                          properties:
                            upstream: {"type":"string"}
                            metadata: {"type":"object","additionalProperties":{"type":"string"}}
                        caCertificateRef:
                          description: "A ConfigMap or a Secret with PEM certificates in ca.crt, and any CRLs in ca.crl."
                          type: object
                          required: [name]
                          x-kubernetes-preserve-unknown-fields: true
                          properties:
                            kind: {"type":"string","enum":["ConfigMap","Secret"]}
                            name: {"type":"string","maxLength":253,"pattern":"^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$"}
                            namespace: {"type":"string","maxLength":63,"pattern":"^[a-z0-9]([-a-z0-9]*[a-z0-9])?$"}
                        errorFormat: {"type":"string","enum":["json","text"]}
                    rateLimit:
                      description: "Answers 429 past a rate."
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                      properties:
                        requests: {"type":"integer","format":"int64","minimum":0}
                        window: {"type":"string","pattern":"^([0-9]{1,5}(h|m|s|ms)){1,4}$"}
                        algorithm: {"type":"string","enum":["tokenBucket","fixedWindow"]}
                        burst: {"type":"integer","format":"int64","minimum":0}
                        by: {"type":"array","items":{"type":"string","enum":["route","rule","clientAddress","header","principal"]}}
                        header: {"type":"string"}
                        ipv4Prefix: {"type":"integer","minimum":0,"maximum":32}
                        ipv6Prefix: {"type":"integer","minimum":0,"maximum":128}
                        principals: {"type":"array","items":{"type":"string"}}
                        exemptAddresses: {"type":"array","items":{"type":"string"}}
                        status: {"type":"integer","minimum":400,"maximum":599}
                        maxKeys: {"type":"integer","minimum":1,"maximum":2147483647}
                        scope: {"type":"string","enum":["local","global"]}
                        store:
                          description: "Valkey or Redis, for the global scope."
                          type: object
                          required: [address]
                          x-kubernetes-preserve-unknown-fields: true
                          properties:
                            address: {"type":"string"}
                            username: {"type":"string"}
                            passwordRef:
                              description: "An entry of a Secret. Elsewhere it needs a ReferenceGrant."
                              type: object
                              required: [name, key]
                              x-kubernetes-preserve-unknown-fields: true
                              properties:
                                name: {"type":"string","maxLength":253,"pattern":"^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$"}
                                namespace: {"type":"string","maxLength":63,"pattern":"^[a-z0-9]([-a-z0-9]*[a-z0-9])?$"}
                                key: {"type":"string"}
                            database: {"type":"integer","format":"int64","minimum":0}
                            timeout: {"type":"string","pattern":"^([0-9]{1,5}(h|m|s|ms)){1,4}$"}
                            failOpen: {"type":"boolean"}
                        errorFormat: {"type":"string","enum":["json","text"]}
                    connectionLimit:
                      description: "Answers 429 to a client with too many requests in progress."
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                      properties:
                        max: {"type":"integer","minimum":1,"maximum":2147483647}
                        ipv6Prefix: {"type":"integer","minimum":0,"maximum":128}
                        exemptAddresses: {"type":"array","items":{"type":"string"}}
                        status: {"type":"integer","minimum":400,"maximum":599}
                        errorFormat: {"type":"string","enum":["json","text"]}
                    scripts:
                      description: "Rhai scripts. One replaces a weaker policy's of the same name."
                      type: "array"
                      maxItems: 16
                      x-kubernetes-list-type: "map"
                      x-kubernetes-list-map-keys: ["name"]
                      items:
                        type: object
                        required: [name, mode]
                        x-kubernetes-preserve-unknown-fields: true
                        properties:
                          name: {"type":"string","maxLength":63,"pattern":"^[a-z0-9]([-a-z0-9]*[a-z0-9])?$"}
                          mode: {"type":"string","enum":["request","response","authorize"]}
                          script: {"type":"string"}
                          scriptRef:
                            description: "An entry of a ConfigMap. Elsewhere it needs a ReferenceGrant."
                            type: object
                            required: [name, key]
                            x-kubernetes-preserve-unknown-fields: true
                            properties:
                              name: {"type":"string","maxLength":253,"pattern":"^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$"}
                              namespace: {"type":"string","maxLength":63,"pattern":"^[a-z0-9]([-a-z0-9]*[a-z0-9])?$"}
                              key: {"type":"string"}
                          timeout: {"type":"string","pattern":"^([0-9]{1,5}(h|m|s|ms)){1,4}$"}
                          continueOnError: {"type":"boolean"}
                          maxBodyBytes: {"type":"integer","format":"int64","minimum":0}
                          message: {"type":"string"}
                          errorFormat: {"type":"string","enum":["json","text"]}
                    extProc:
                      description: "Has a service that speaks Envoy's ext_proc protocol read and edit messages."
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                      properties:
                        url: {"type":"string"}
                        caCertificateRef:
                          description: "A ConfigMap or a Secret with PEM certificates in ca.crt, and any CRLs in ca.crl."
                          type: object
                          required: [name]
                          x-kubernetes-preserve-unknown-fields: true
                          properties:
                            kind: {"type":"string","enum":["ConfigMap","Secret"]}
                            name: {"type":"string","maxLength":253,"pattern":"^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$"}
                            namespace: {"type":"string","maxLength":63,"pattern":"^[a-z0-9]([-a-z0-9]*[a-z0-9])?$"}
                        request:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                          properties:
                            headers: {"type":"boolean"}
                            body: {"type":"string","enum":["none","streamed","buffered","bufferedPartial","fullDuplex"]}
                            trailers: {"type":"boolean"}
                        response:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                          properties:
                            headers: {"type":"boolean"}
                            body: {"type":"string","enum":["none","streamed","buffered","bufferedPartial","fullDuplex"]}
                            trailers: {"type":"boolean"}
                        timeout: {"type":"string","pattern":"^([0-9]{1,5}(h|m|s|ms)){1,4}$"}
                        maxBodyBytes: {"type":"integer","format":"int64","minimum":0}
                        failOpen: {"type":"boolean"}
                        allowModeOverride: {"type":"boolean"}
                        allowAmbiguousPaths: {"type":"boolean"}
                    filters:
                      description: "Filters by id. One replaces a weaker policy's of the same name."
                      type: "array"
                      maxItems: 16
                      x-kubernetes-list-type: "map"
                      x-kubernetes-list-map-keys: ["name"]
                      items:
                        type: object
                        required: [name, id]
                        x-kubernetes-preserve-unknown-fields: true
                        properties:
                          name: {"type":"string","maxLength":63,"pattern":"^[a-z0-9]([-a-z0-9]*[a-z0-9])?$"}
                          id: {"type":"string","description":"A module of --filter-dir, less \".so\", or a built-in filter."}
                          config: {"type":"object","x-kubernetes-preserve-unknown-fields":true}
                          credentials:
                            type: "array"
                            maxItems: 64
                            x-kubernetes-list-type: "map"
                            x-kubernetes-list-map-keys: ["name"]
                            items:
                              type: object
                              required: [name, secretRef]
                              x-kubernetes-preserve-unknown-fields: true
                              properties:
                                name: {"type":"string"}
                                secretRef:
                                  description: "An entry of a Secret. Elsewhere it needs a ReferenceGrant."
                                  type: object
                                  required: [name, key]
                                  x-kubernetes-preserve-unknown-fields: true
                                  properties:
                                    name: {"type":"string","maxLength":253,"pattern":"^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$"}
                                    namespace: {"type":"string","maxLength":63,"pattern":"^[a-z0-9]([-a-z0-9]*[a-z0-9])?$"}
                                    key: {"type":"string"}
                          caCertificateRef:
                            description: "A ConfigMap or a Secret with PEM certificates in ca.crt, and any CRLs in ca.crl."
                            type: object
                            required: [name]
                            x-kubernetes-preserve-unknown-fields: true
                            properties:
                              kind: {"type":"string","enum":["ConfigMap","Secret"]}
                              name: {"type":"string","maxLength":253,"pattern":"^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$"}
                              namespace: {"type":"string","maxLength":63,"pattern":"^[a-z0-9]([-a-z0-9]*[a-z0-9])?$"}
                          timeout: {"type":"string","pattern":"^([0-9]{1,5}(h|m|s|ms)){1,4}$"}
                    relocate:
                      description: "Rewrites the URLs, paths and domains in a backend's redirects and cookies."
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                      properties:
                        stripPrefix: {"type":"string"}
                        addPrefix: {"type":"string"}
                        redirects: {"type":"boolean"}
                        cookiePath: {"type":"boolean"}
                        replaceRedirects:
                          type: "array"
                          maxItems: 64
                          items:
                            type: object
                            required: [to]
                            x-kubernetes-preserve-unknown-fields: true
                            properties:
                              from: {"type":"string"}
                              regex: {"type":"string"}
                              to: {"type":"string"}
                        replaceCookieDomains:
                          type: "array"
                          maxItems: 64
                          items:
                            type: object
                            required: [to]
                            x-kubernetes-preserve-unknown-fields: true
                            properties:
                              from: {"type":"string"}
                              regex: {"type":"string"}
                              to: {"type":"string"}
                        replaceCookiePaths:
                          type: "array"
                          maxItems: 64
                          items:
                            type: object
                            required: [to]
                            x-kubernetes-preserve-unknown-fields: true
                            properties:
                              from: {"type":"string"}
                              regex: {"type":"string"}
                              to: {"type":"string"}
                        redirectBase: {"type":"string"}
                    headers:
                      description: "Sets, adds and removes headers, with variables."
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                      properties:
                        variables:
                          type: "array"
                          maxItems: 256
                          items:
                            type: object
                            required: [name]
                            x-kubernetes-preserve-unknown-fields: true
                            properties:
                              name: {"type":"string"}
                              value: {"type":"string"}
                        request:
                          type: "array"
                          maxItems: 256
                          items:
                            type: object
                            required: [name]
                            x-kubernetes-preserve-unknown-fields: true
                            properties:
                              name: {"type":"string"}
                              action: {"type":"string","enum":["set","add","remove","hide"]}
                              value: {"type":"string"}
                              when:
                                type: "array"
                                maxItems: 16
                                items:
                                  type: object
                                  required: [value]
                                  x-kubernetes-preserve-unknown-fields: true
                                  properties:
                                    value: {"type":"string"}
                                    equals: {"type":"string"}
                                    matches: {"type":"string"}
                                    negate: {"type":"boolean"}
                        response:
                          type: "array"
                          maxItems: 256
                          items:
                            type: object
                            required: [name]
                            x-kubernetes-preserve-unknown-fields: true
                            properties:
                              statuses: {"type":"array","items":{"type":"integer","minimum":100,"maximum":599}}
                              contentTypes: {"type":"array","items":{"type":"string"}}
                              secondsFromNow: {"type":"integer","format":"int64"}
                              name: {"type":"string"}
                              action: {"type":"string","enum":["set","add","remove","hide"]}
                              value: {"type":"string"}
                              when:
                                type: "array"
                                maxItems: 16
                                items:
                                  type: object
                                  required: [value]
                                  x-kubernetes-preserve-unknown-fields: true
                                  properties:
                                    value: {"type":"string"}
                                    equals: {"type":"string"}
                                    matches: {"type":"string"}
                                    negate: {"type":"boolean"}
                    errorPages:
                      description: "Gives a fixed reply, or replaces the bodies of errors with pages of its own or from a Service."
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                      properties:
                        reply:
                          type: object
                          x-kubernetes-preserve-unknown-fields: true
                          properties:
                            status: {"type":"integer","minimum":200,"maximum":599}
                            body: {"type":"string"}
                            bodyRef:
                              description: "An entry of a ConfigMap. Elsewhere it needs a ReferenceGrant."
                              type: object
                              required: [name, key]
                              x-kubernetes-preserve-unknown-fields: true
                              properties:
                                name: {"type":"string","maxLength":253,"pattern":"^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$"}
                                namespace: {"type":"string","maxLength":63,"pattern":"^[a-z0-9]([-a-z0-9]*[a-z0-9])?$"}
                                key: {"type":"string"}
                            contentType: {"type":"string"}
                            headers: {"type":"object","additionalProperties":{"type":"string"}}
                        pages:
                          type: "array"
                          items:
                            type: object
                            x-kubernetes-preserve-unknown-fields: true
                            properties:
                              statuses: {"type":"array","items":{"x-kubernetes-int-or-string":true}}
                              causes: {"type":"array","items":{"type":"string"}}
                              status: {"type":"integer","minimum":200,"maximum":599}
                              body: {"type":"string"}
                              bodyRef:
                                description: "An entry of a ConfigMap. Elsewhere it needs a ReferenceGrant."
                                type: object
                                required: [name, key]
                                x-kubernetes-preserve-unknown-fields: true
                                properties:
                                  name: {"type":"string","maxLength":253,"pattern":"^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$"}
                                  namespace: {"type":"string","maxLength":63,"pattern":"^[a-z0-9]([-a-z0-9]*[a-z0-9])?$"}
                                  key: {"type":"string"}
                              contentType: {"type":"string"}
                              headers: {"type":"object","additionalProperties":{"type":"string"}}
                        service:
                          description: "A Service that makes the page for a response that none of `pages` fits. Elsewhere it needs a ReferenceGrant."
                          type: object
                          required: [name, port]
                          x-kubernetes-preserve-unknown-fields: true
                          properties:
                            name: {"type":"string","maxLength":253,"pattern":"^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$"}
                            namespace: {"type":"string","maxLength":63,"pattern":"^[a-z0-9]([-a-z0-9]*[a-z0-9])?$"}
                            port: {"type":"integer","minimum":1,"maximum":65535}
                            statuses: {"type":"array","items":{"x-kubernetes-int-or-string":true}}
                            causes: {"type":"array","items":{"type":"string"}}
                            path: {"type":"string"}
                            headers: {"type":"object","additionalProperties":{"type":"string"}}
                            timeout: {"type":"string","pattern":"^([0-9]{1,5}(h|m|s|ms)){1,4}$"}
                    compression:
                      description: "Compresses responses."
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                      properties:
                        algorithms: {"type":"array","items":{"type":"string","enum":["br","zstd","gzip"]}}
                        level: {"type":"integer","minimum":1,"maximum":9}
                        minBytes: {"type":"integer","format":"int64","minimum":0}
                        types: {"type":"array","items":{"type":"string"}}
                    bandwidthLimit:
                      description: "Paces the body of each response."
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                      properties:
                        bytesPerSecond: {"type":"integer","format":"int64","minimum":1}
                        afterBytes: {"type":"integer","format":"int64","minimum":0}
                        maxDelay: {"type":"string","pattern":"^([0-9]{1,5}(h|m|s|ms)){1,4}$"}
                    timeouts:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                      properties:
                        request: {"type":"string","pattern":"^([0-9]{1,5}(h|m|s|ms)){1,4}$"}
                        backendRequest: {"type":"string","pattern":"^([0-9]{1,5}(h|m|s|ms)){1,4}$"}
                        responseHead: {"type":"string","pattern":"^([0-9]{1,5}(h|m|s|ms)){1,4}$"}
                        idle: {"type":"string","pattern":"^([0-9]{1,5}(h|m|s|ms)){1,4}$"}
                        send: {"type":"string","pattern":"^([0-9]{1,5}(h|m|s|ms)){1,4}$"}
                    retry:
                      description: "Repeats idempotent requests that fail or get one of these codes."
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                      properties:
                        attempts: {"type":"integer","minimum":0,"maximum":100}
                        codes: {"type":"array","items":{"type":"integer","minimum":400,"maximum":599}}
                        backoff: {"type":"string","pattern":"^([0-9]{1,5}(h|m|s|ms)){1,4}$"}
                        within: {"type":"string","pattern":"^([0-9]{1,5}(h|m|s|ms)){1,4}$"}
                        anyMethod: {"type":"boolean"}
                        skipErrors: {"type":"boolean"}
                        skipTimeouts: {"type":"boolean"}
                    cookieAffinity:
                      description: "Keeps a client on one endpoint, by a cookie."
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                      properties:
                        name: {"type":"string","maxLength":256,"pattern":"^[-A-Za-z0-9!#$%&'*+.^_`|~]+$"}
                        path: {"type":"string","maxLength":1024,"pattern":"^/[!-:<-~]*$"}
                        domain: {"type":"string","maxLength":253,"pattern":"^[-.A-Za-z0-9]+$"}
                        maxAge: {"type":"string","pattern":"^([0-9]{1,5}(h|m|s|ms)){1,4}$"}
                        sameSite: {"type":"string","enum":["Lax","Strict","None","Omit"]}
                        secure: {"type":"string","enum":["auto","always","never"]}
                        httpOnly: {"type":"boolean"}
                        partitioned: {"type":"boolean"}
                        expires: {"type":"string","pattern":"^([0-9]{1,5}(h|m|s|ms)){1,4}$"}
                        omitNoneForOldBrowsers: {"type":"boolean"}
                        rebalance: {"type":"boolean"}
                        keepAfterFailure: {"type":"boolean"}
                    cors:
                      description: "As Gateway API's CORS filter."
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                      properties:
                        allowOrigins: {"type":"array","items":{"type":"string"}}
                        allowMethods: {"type":"array","items":{"type":"string"}}
                        allowHeaders: {"type":"array","items":{"type":"string"}}
                        exposeHeaders: {"type":"array","items":{"type":"string"}}
                        allowCredentials: {"type":"boolean"}
                        maxAge: {"type":"integer","minimum":1,"maximum":2147483647}
                    rewrite:
                      description: "Replaces the first match of an RE2 expression in the path."
                      type: object
                      required: [pattern, substitution]
                      x-kubernetes-preserve-unknown-fields: true
                      properties:
                        pattern: {"type":"string","minLength":1,"maxLength":1024}
                        substitution: {"type":"string","maxLength":1024,"description":"\\1 to \\9 stand for the pattern's groups."}
                    balancing:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                      properties:
                        algorithm: {"type":"string","enum":["adaptive","roundRobin","leastConnections","random","ipHash","consistentHash"]}
                        hashKey:
                          description: "For consistentHash. Without it, the path."
                          type: object
                          required: [from, name]
                          x-kubernetes-preserve-unknown-fields: true
                          properties:
                            from: {"type":"string","enum":["header","cookie","query","variable"]}
                            name: {"type":"string","minLength":1,"maxLength":256}
                        subsetSize: {"type":"integer","minimum":1,"maximum":2147483647}
                    healthCheck:
                      description: "Asks each endpoint whether it is well."
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                      properties:
                        protocol: {"type":"string","enum":["tcp","http","grpc"]}
                        path: {"type":"string","pattern":"^/[!\"$-~]*$"}
                        host: {"type":"string","pattern":"^[-.A-Za-z0-9]+(:[0-9]{1,5})?$"}
                        service: {"type":"string"}
                        interval: {"type":"string","pattern":"^([1-9][0-9]{2,4}ms|[1-9][0-9]{0,4}(h|m|s)([0-9]{1,5}(m|s|ms)){0,3})$","description":"At least 100ms."}
                        timeout: {"type":"string","pattern":"^([0-9]{1,5}(h|m|s|ms)){1,4}$"}
                        healthyThreshold: {"type":"integer","minimum":1,"maximum":2147483647}
                        unhealthyThreshold: {"type":"integer","minimum":1,"maximum":2147483647}
                    ejection:
                      description: "Sets an endpoint aside after failures in a row."
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                      properties:
                        enabled: {"type":"boolean"}
                        serverErrors: {"type":"boolean"}
                        consecutiveFailures: {"type":"integer","minimum":1,"maximum":2147483647}
                        duration: {"type":"string","pattern":"^([0-9]{1,5}(h|m|s|ms)){1,4}$"}
                    circuitBreaker:
                      description: "Answers 503 at once in place of adding to a backend's trouble."
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                      properties:
                        maxRequests: {"type":"integer","minimum":1,"maximum":2147483647}
                        failurePercent: {"type":"integer","minimum":1,"maximum":100}
                        minRequests: {"type":"integer","minimum":1,"maximum":2147483647}
                        openDuration: {"type":"string","pattern":"^([0-9]{1,5}(h|m|s|ms)){1,4}$"}
                        perEndpoint: {"type":"boolean"}
                    backendConnection:
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                      properties:
                        timeout: {"type":"string","pattern":"^([0-9]{1,5}(h|m|s|ms)){1,4}$"}
                        proxyProtocol: {"type":"string","enum":["v1","v2"],"description":"For TLSRoutes and TCPRoutes."}
                        http2: {"type":"boolean"}
                        http10: {"type":"boolean"}
                        connectionHeader: {"type":"string","enum":["close","keep-alive"]}
                    backendTls:
                      description: "Speaks TLS to the backends of HTTP and gRPC routes. A BackendTLSPolicy comes first."
                      type: object
                      required: [verification]
                      x-kubernetes-preserve-unknown-fields: true
                      properties:
                        verification: {"type":"string","enum":["system","none"]}
                        hostname: {"type":"string","maxLength":253,"pattern":"^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$"}
                    clients:
                      description: "Whom a listener believes, and how patient it is."
                      type: object
                      x-kubernetes-preserve-unknown-fields: true
                      properties:
                        trustedProxies: {"type":"array","items":{"type":"string"},"description":"CIDRs whose X-Forwarded-* and Forwarded headers are believed."}
                        clientAddressHeader: {"type":"string","maxLength":256,"pattern":"^[-_A-Za-z0-9]+$"}
                        copyForwardedHeaders: {"type":"boolean"}
                        dropUnusualHeaders: {"type":"boolean"}
                        allowUnderscores: {"type":"boolean"}
                        proxyProtocolFrom: {"type":"array","items":{"type":"string"},"description":"CIDRs whose connections must open with a PROXY header."}
                        headTimeout: {"type":"string","pattern":"^([0-9]{1,5}(h|m|s|ms)){1,4}$"}
                        idleTimeout: {"type":"string","pattern":"^([0-9]{1,5}(h|m|s|ms)){1,4}$"}
                        rejectEncodedSlashes: {"type":"boolean"}
                        maxUdpSessions: {"type":"integer","minimum":1,"maximum":65536}
                        http3: {"type":"boolean"}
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
