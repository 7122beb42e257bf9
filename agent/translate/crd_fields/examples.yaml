# One cluster whose objects together set every field of the CRDs. See crd_fields_test.cc.

parts:
  - &gateway-api {apiVersion: gateway.networking.k8s.io/v1}
  - &experimental {apiVersion: gateway.networking.x-k8s.io/v1alpha1}
  - &web {group: "", kind: Service, namespace: default, name: web, port: 80}
  - &secret {group: "", kind: Secret, namespace: default, name: cert}
  - &edge {group: gateway.networking.k8s.io, kind: Gateway, namespace: default, name: edge}
  - &extra {kind: ListenerSet, name: extra}
  - &only-other
    from: Selector
    selector:
      matchLabels: {team: other}
      matchExpressions: [{key: tier, operator: In, values: [front]}]
  - &cookie
    type: Cookie
    absoluteTimeout: 1h
    cookie: {name: session, path: /shop, lifetimeType: Permanent}
  - &header {type: Header, header: {name: x-session}}
  - &client-validation
    mode: AllowValidOnly
    caCertificateRefs: [{group: "", kind: ConfigMap, namespace: default, name: ca}]
  - &validation
    hostname: a.example
    caCertificateRefs: [{group: "", kind: ConfigMap, name: ca}]
    subjectAltNames: [{type: Hostname, hostname: b.example}, {type: URI, uri: "spiffe://example/web"}]
  - &system-validation {hostname: a.example, wellKnownCACertificates: System}

  # Filters.
  - &edits {set: [{name: a, value: b}], add: [{name: c, value: d}], remove: [e]}
  - &request-headers {type: RequestHeaderModifier, requestHeaderModifier: *edits}
  - &response-headers {type: ResponseHeaderModifier, responseHeaderModifier: *edits}
  - &mirror-percent {type: RequestMirror, requestMirror: {backendRef: *web, percent: 10}}
  - &mirror-fraction
    type: RequestMirror
    requestMirror: {backendRef: *web, fraction: {numerator: 1, denominator: 7}}
  - &extension {type: ExtensionRef, extensionRef: {group: cuttle.dev, kind: TrafficPolicy, name: ids}}
  - &http-auth
    type: ExternalAuth
    externalAuth:
      protocol: HTTP
      backendRef: *web
      http: {path: /check, allowedHeaders: [x-in], allowedResponseHeaders: [x-out]}
      forwardBody: {maxSize: 70000}
  - &grpc-auth
    type: ExternalAuth
    externalAuth: {protocol: GRPC, backendRef: *web, grpc: {allowedHeaders: [x-in]}}
  - &full-path {type: ReplaceFullPath, replaceFullPath: /full}
  - &prefix {type: ReplacePrefixMatch, replacePrefixMatch: /prefix}
  - &grpc-filters [*request-headers, *response-headers, *mirror-percent, *mirror-fraction, *extension]
  - &auth-filters [*http-auth, *grpc-auth]
  - &cors
    - type: CORS
      cors:
        allowOrigins: ["https://a.example"]
        allowMethods: [GET]
        allowHeaders: [x-in]
        exposeHeaders: [x-out]
        allowCredentials: true
        maxAge: 60
  - &rewrite-path [{type: URLRewrite, urlRewrite: {hostname: b.example, path: *full-path}}]
  - &rewrite-prefix [{type: URLRewrite, urlRewrite: {path: *prefix}}]
  - &redirect-path
    - type: RequestRedirect
      requestRedirect: {scheme: https, hostname: b.example, port: 8443, statusCode: 301, path: *full-path}
  - &redirect-prefix [{type: RequestRedirect, requestRedirect: {path: *prefix}}]

  # Listeners.
  - &http
    name: http
    protocol: HTTP
    hostname: "*.example"
    allowedRoutes:
      kinds: [{group: gateway.networking.k8s.io, kind: HTTPRoute}, {kind: GRPCRoute}]
    filters: {requests: [*http-auth, *grpc-auth, *extension]}
  - &https
    name: https
    protocol: HTTPS
    tls: {certificateRefs: [*secret], options: {cuttle.dev/alpn-protocols: http/1.1}}
  - &tls {name: tls, protocol: TLS, tls: {mode: Terminate, certificateRefs: [*secret]}}
  - &picky {name: picky, protocol: HTTP, allowedRoutes: {namespaces: *only-other}}
  - &stream-rules [{name: all, backendRefs: [{<<: *web, weight: 2}, {name: spare, port: 80}]}]

objects:
  - {apiVersion: v1, kind: Namespace, metadata: {name: default}}
  - {apiVersion: v1, kind: Namespace, metadata: {name: other, labels: {team: other, tier: front}}}
  - {apiVersion: v1, kind: Secret, metadata: {name: cert}, type: kubernetes.io/tls, stringData: {tls.crt: ${a.crt}, tls.key: ${a.key}}}
  - {apiVersion: v1, kind: ConfigMap, metadata: {name: ca}, data: {ca.crt: ${b.crt}}}
  - &service
    apiVersion: v1
    kind: Service
    metadata: {name: web}
    spec: {ports: [{name: main, port: 80}, {name: udp, port: 80, protocol: UDP}]}
  - {<<: *service, metadata: {name: spare}}
  - {<<: *service, metadata: {name: vault}}
  - {<<: *service, metadata: {name: public}}
  - {<<: *service, metadata: {name: sticky}}
  - apiVersion: v1
    kind: Pod
    metadata: {name: model, labels: {app: model}}
    status: {phase: Running, podIP: 10.0.0.1, podIPs: [{ip: 10.0.0.1}], conditions: [{type: Ready, status: "True"}]}
  - {apiVersion: cuttle.dev/v1alpha1, kind: TrafficPolicy, metadata: {name: ids}, spec: {defaults: {requestId: {}}}}
  - {apiVersion: cuttle.dev/v1alpha1, kind: GatewayParameters, metadata: {name: shared}, spec: {isolation: shared}}

  - <<: *gateway-api
    kind: GatewayClass
    metadata: {name: octopus}
    spec:
      controllerName: gateway.octopus.io/gateway-controller
      description: For people
      parametersRef: {group: cuttle.dev, kind: GatewayParameters, namespace: default, name: shared}

  - <<: *gateway-api
    kind: Gateway
    metadata: {name: edge}
    spec:
      gatewayClassName: octopus
      infrastructure: {parametersRef: {group: cuttle.dev, kind: GatewayParameters, name: shared}}
      allowedListeners: {namespaces: {from: Same}}
      tls:
        backend: {clientCertificateRef: *secret}
        frontend:
          default: {validation: *client-validation}
          perPort: [{port: 9443, tls: {validation: {<<: *client-validation, mode: AllowInsecureFallback}}}]
      listeners:
        - {<<: *http, port: 8080}
        - {<<: *https, port: 8443}
        - {<<: *tls, port: 8444}
        - {<<: *picky, port: 8081}
        - {name: tcp, protocol: TCP, port: 8000}
        - {name: udp, protocol: UDP, port: 8000}
  - <<: *gateway-api
    kind: ListenerSet
    metadata: {name: extra}
    spec:
      parentRef: *edge
      listeners: [{<<: *http, port: 9080}, {<<: *https, port: 9443}, {<<: *tls, port: 9444}, {<<: *picky, port: 9081}]
  - <<: *gateway-api
    kind: Gateway
    metadata: {name: fallback}
    spec:
      gatewayClassName: octopus
      defaultScope: All
      allowedListeners: {namespaces: *only-other}
      listeners:
        - {name: http, protocol: HTTP, port: 7080}
        - {name: tls, protocol: TLS, port: 7443, tls: {mode: Passthrough}}
        - {name: tcp, protocol: TCP, port: 7000}
        - {name: udp, protocol: UDP, port: 7000}
  - <<: *gateway-api
    kind: ListenerSet
    metadata: {name: near}
    spec: {parentRef: {name: fallback}, listeners: [{name: tcp, protocol: TCP, port: 7001}]}
  - <<: *gateway-api
    kind: ListenerSet
    metadata: {name: far, namespace: other}
    spec: {parentRef: {name: fallback, namespace: default}, listeners: [{name: tcp, protocol: TCP, port: 7002}]}
  - <<: *gateway-api
    kind: Gateway
    metadata: {name: addressed}
    spec:
      gatewayClassName: octopus
      addresses: [{type: IPAddress, value: 10.0.0.9}]
      listeners: [{name: http, protocol: HTTP, port: 6080}]
  # A shared Gateway without a Service reports all three.
  - <<: *gateway-api
    kind: Gateway
    metadata: {name: labelled}
    spec:
      gatewayClassName: octopus
      infrastructure: {labels: {a: b}, annotations: {c: d}}
      addresses: [{routability: Cluster}]
      listeners: [{name: http, protocol: HTTP, port: 6081}]

  - <<: *gateway-api
    kind: HTTPRoute
    metadata: {name: matches}
    spec:
      parentRefs: [{<<: *edge, sectionName: http, port: 8080}, *extra]
      useDefaultGateways: All
      hostnames: [a.example]
      rules:
        - name: first
          matches:
            - path: {type: Exact, value: /a}
              method: GET
              headers: [{type: Exact, name: a, value: b}]
              queryParams: [{type: Exact, name: c, value: d}]
          timeouts: {request: 10s, backendRequest: 2s}
          retry: {attempts: 2, codes: [502], backoff: 10ms}
          sessionPersistence: *cookie
          backendRefs: [{<<: *web, weight: 2}, {name: spare, port: 80}]
        - {matches: [{path: {value: /b}}], sessionPersistence: *header, backendRefs: [*web]}
  - <<: *gateway-api
    kind: HTTPRoute
    metadata: {name: filters}
    spec:
      parentRefs: [{name: edge, sectionName: http}]
      rules:
        - {matches: [{path: {value: /1}}], filters: *grpc-filters, backendRefs: [*web]}
        - {matches: [{path: {value: /2}}], filters: *auth-filters, backendRefs: [*web]}
        - {matches: [{path: {value: /3}}], filters: *cors, backendRefs: [*web]}
        - {matches: [{path: {value: /4}}], filters: *rewrite-path, backendRefs: [*web]}
        - {matches: [{path: {value: /5}}], filters: *rewrite-prefix, backendRefs: [*web]}
        - {matches: [{path: {value: /6}}], filters: *redirect-path}
        - {matches: [{path: {value: /7}}], filters: *redirect-prefix}
  - <<: *gateway-api
    kind: HTTPRoute
    metadata: {name: backend-filters}
    spec:
      parentRefs: [{name: edge, sectionName: https}]
      rules:
        - {matches: [{path: {value: /1}}], backendRefs: [{<<: *web, filters: *grpc-filters}]}
        - {matches: [{path: {value: /2}}], backendRefs: [{<<: *web, filters: *auth-filters}]}
        - {matches: [{path: {value: /3}}], backendRefs: [{<<: *web, filters: *cors}]}
        - {matches: [{path: {value: /4}}], backendRefs: [{<<: *web, filters: *rewrite-path}]}
        - {matches: [{path: {value: /5}}], backendRefs: [{<<: *web, filters: *rewrite-prefix}]}
        - {matches: [{path: {value: /6}}], backendRefs: [{<<: *web, filters: *redirect-path}]}
        - {matches: [{path: {value: /7}}], backendRefs: [{<<: *web, filters: *redirect-prefix}]}
  - <<: *gateway-api
    kind: HTTPRoute
    metadata: {name: backends}
    spec:
      parentRefs: [{name: edge, sectionName: http}]
      hostnames: [backends.example]
      rules:
        - {matches: [{path: {value: /1}}], backendRefs: [{name: vault, port: 80}]}
        - {matches: [{path: {value: /2}}], backendRefs: [{name: public, port: 80}]}
        - {matches: [{path: {value: /3}}], backendRefs: [{name: sticky, port: 80}]}
        - {matches: [{path: {value: /4}}], backendRefs: [{name: spare, port: 80}]}
        - {matches: [{path: {value: /5}}], backendRefs: [&pods {group: gateway.networking.x-k8s.io, kind: XBackend, name: pods}]}
        - {matches: [{path: {value: /6}}], backendRefs: [{<<: *pods, name: mutual}]}
        - {matches: [{path: {value: /7}}], backendRefs: [{<<: *pods, name: external}]}
        - {matches: [{path: {value: /8}}], backendRefs: [{group: inference.networking.k8s.io, kind: InferencePool, name: pool}]}
  - <<: *gateway-api
    kind: HTTPRoute
    metadata: {name: guest, namespace: other}
    spec:
      parentRefs: [*edge, {<<: *extra, namespace: default}]
      rules: [{backendRefs: [*web]}]
  - <<: *gateway-api
    kind: HTTPRoute
    metadata: {name: local}
    spec:
      parentRefs: [{name: edge, sectionName: picky}, {<<: *extra, sectionName: picky}]
      rules: [{matches: [{path: {value: /local}}], backendRefs: [*web]}]
  - <<: *gateway-api
    kind: ReferenceGrant
    metadata: {name: guest}
    spec:
      from: [{group: gateway.networking.k8s.io, kind: HTTPRoute, namespace: other}]
      to: [{group: "", kind: Service, name: web}]

  - <<: *gateway-api
    kind: GRPCRoute
    metadata: {name: grpc}
    spec:
      parentRefs: [{<<: *edge, sectionName: http, port: 8080}]
      useDefaultGateways: All
      hostnames: [grpc.example]
      rules:
        - name: first
          matches: [{method: {type: Exact, service: Cart, method: Get}, headers: [{type: Exact, name: a, value: b}]}]
          filters: *grpc-filters
          sessionPersistence: *cookie
          backendRefs: [{<<: *web, weight: 2}, {name: spare, port: 80}]
        - matches: [{method: {service: Shop}}]
          sessionPersistence: *header
          backendRefs: [{<<: *web, filters: *grpc-filters}]
        # Only gRPC tells a backend that is held to HTTP/1.1 from one that is not.
        - {matches: [{method: {service: Pods}}], backendRefs: [*pods]}
        - {matches: [{method: {service: Mutual}}], backendRefs: [{<<: *pods, name: mutual}]}
  - <<: *gateway-api
    kind: TLSRoute
    metadata: {name: tls}
    spec: {parentRefs: [{<<: *edge, sectionName: tls, port: 8444}], useDefaultGateways: All, hostnames: [a.example], rules: *stream-rules}
  - <<: *gateway-api
    kind: TCPRoute
    metadata: {name: tcp}
    spec: {parentRefs: [{<<: *edge, sectionName: tcp, port: 8000}], useDefaultGateways: All, rules: *stream-rules}
  - <<: *gateway-api
    kind: UDPRoute
    metadata: {name: udp}
    spec: {parentRefs: [{<<: *edge, sectionName: udp, port: 8000}], useDefaultGateways: All, rules: *stream-rules}

  - <<: *gateway-api
    kind: BackendTLSPolicy
    metadata: {name: vault}
    spec: {targetRefs: [{group: "", kind: Service, name: vault, sectionName: main}], validation: *validation}
  - <<: *gateway-api
    kind: BackendTLSPolicy
    metadata: {name: public}
    spec: {targetRefs: [{group: "", kind: Service, name: public}], validation: *system-validation, options: {example.com/a: b}}
  - <<: *experimental
    kind: XBackendTrafficPolicy
    metadata: {name: sticky}
    spec:
      targetRefs: [{group: "", kind: Service, name: sticky}]
      retryConstraint: {budget: {percent: 30, interval: 5s}, minRetryRate: {count: 3, interval: 2s}}
      sessionPersistence: *cookie
  - <<: *experimental
    kind: XBackendTrafficPolicy
    metadata: {name: spare}
    spec: {targetRefs: [{group: "", kind: Service, name: spare}], sessionPersistence: *header}
  - <<: *experimental
    kind: XBackend
    metadata: {name: pods}
    spec:
      type: EndpointSelector
      endpointSelector: {matchLabels: {app: model}}
      port: {number: 8000}
      protocol: HTTP
      sessionPersistence: *cookie
      tls: {mode: None}
  - <<: *experimental
    kind: XBackend
    metadata: {name: mutual}
    spec:
      type: EndpointSelector
      endpointSelector: {matchLabels: {app: model}}
      port: {number: 8443}
      protocol: HTTP2
      sessionPersistence: *header
      tls: {mode: ClientAndServer, clientCertificateRef: *secret, validation: *validation}
  - <<: *experimental
    kind: XBackend
    metadata: {name: external}
    spec:
      type: ExternalHostname
      externalHostname: {hostname: api.example}
      port: {number: 443}
      tls: {mode: ServerOnly, validation: *system-validation}
  - apiVersion: inference.networking.k8s.io/v1
    kind: InferencePool
    metadata: {name: pool}
    spec:
      selector: {matchLabels: {app: model}}
      targetPorts: [{number: 8000}]
      appProtocol: http
      endpointPickerRef: {group: "", kind: Service, name: web, port: {number: 80}, failureMode: FailClose}

  - <<: *experimental
    kind: XTelemetryPolicy
    metadata: {name: edge}
    spec:
      targetRefs: [{group: gateway.networking.k8s.io, kind: Gateway, name: edge}]
      tracing:
        mode: Enabled
        provider: {backendRef: *web, headers: [{name: x-tenant, value: shop}]}
        samplingRate: {numerator: 1, denominator: 4}
        parentBasedSampling: {mode: Enabled, samplingRate: {numerator: 1, denominator: 8}}
        serviceName: shop
        spanName: request
        attributes:
          - {name: a, sourceType: Literal, literalValue: b}
          - {name: c, sourceType: Header, headerName: x-customer}
          - {name: d, sourceType: Attribute, attributeKey: http.request.method}
  - <<: *experimental
    kind: XTelemetryPolicy
    metadata: {name: fallback}
    spec:
      targetRefs: [{group: gateway.networking.k8s.io, kind: Gateway, name: fallback}]
      tracing: {mode: Disabled}
  - <<: *experimental
    kind: XTelemetryPolicy
    metadata: {name: addressed}
    spec:
      targetRefs: [{group: gateway.networking.k8s.io, kind: Gateway, name: addressed}]
      tracing: {mode: Enabled, provider: {backendRef: *web}, parentBasedSampling: {mode: Disabled}}
