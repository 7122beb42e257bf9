# Every setting of a policy, and every key of a built-in filter. After an edit, run
# deploy/manifests/generate, which rewrites the CRD, the proxy's defaults and the manual's tables.
#
# A field takes OpenAPI's keywords, which go into the CRD, and these:
#   type        OpenAPI's, or the name of an entry of `types`, whose keys the field inherits
#   fields      The members of an object, or of each item of an array
#   include     Entries of `types` whose fields are added. The manual lists those once
#   required    The API server demands it wherever its parent is set
#   internal    A filter takes it, but a TrafficPolicy cannot set it
#   doc, label  Its meaning and the name of its type, for the manual
#   default     The value that holds if no policy sets it. `unset` says that in words instead.
#               The code that acts on the field applies it. The CRD has no defaults, because an unset
#               field is left to other policies
#   constant    The proxy applies the default, and has it under this name in common/defaults.h
#   group       Fields of one group are merged as one, under this name
# Only in a filter's config:
#   reference   It names a `secret`, a `configMap` or `cas`. The filter gets the key `becomes` instead
#   secret      Inspect does not show its values
#   callout     It names a server that the filter calls, unless the field `calloutIf` is not true
#   pauses      It says how long the filter may keep a request waiting
#   carries     It names the `headers`, `cookies` or `queryParameters` with a client's credentials
# Only in the other settings:
#   to          The field of the snapshot that it is copied to, if that has another name
#   derives     The fields of the snapshot that apply.cc computes from it instead
#   perListener This field of `clients` may differ between the listeners of one port
#
# A setting is a field with these further keys:
#   stage       Where it takes effect: see Stage in schema.h. Within a stage, filters run in this order
#   guard       One more field could undo it, so other namespaces add nothing where it overrides
#   to          The message that its fields are copied to, within the rule or the cluster
#   filter      The id of the filter that gets it as its config
#   role        See Role in schema.h. Default: guard
#   access      See Access in schema.h. Default: discloses
#   cases       Other roles and accesses, by config. The first that fits holds, and "*" fits any value
#   refuses     What `cuttle explain` says that the filter refuses
#   reserved    An entry of `filters` cannot name the filter. This says what to do instead
#   credentialHeader  A header with a client's credentials that no field names
#   choosesBackend    The filter picks each request's backend, which may be in any namespace

types:
  strings: {type: array, items: {type: string}, label: strings}
  stringMap: {type: object, additionalProperties: {type: string}, label: map of strings}
  listMap: {type: object, additionalProperties: {type: array, items: {type: string}}, label: map of lists}
  size: {type: integer, format: int64, minimum: 0, label: integer}
  count: {type: integer, minimum: 1, maximum: 2147483647, label: integer}
  duration: {type: string, pattern: "^([0-9]{1,5}(h|m|s|ms)){1,4}$", label: duration}
  timeout: {type: duration, pauses: true}
  dnsName: {type: string, maxLength: 253, pattern: "^[a-z0-9]([-.a-z0-9]*[a-z0-9])?$"}
  dnsLabel: {type: string, maxLength: 63, pattern: "^[a-z0-9]([-a-z0-9]*[a-z0-9])?$"}
  errorFormat: {type: string, enum: [json, text], default: json, doc: "With `text`, the body of a refusal is the message alone"}
  entryRef:
    fields: {name: {type: dnsName, required: true}, namespace: dnsLabel, key: {type: string, required: true}}
  secretRef: {type: entryRef, reference: secret, label: Secret, description: An entry of a Secret. Elsewhere it needs a ReferenceGrant.}
  # Inspect shows a filter's config, so what is copied into one cannot come from a Secret.
  configMapRef: {type: entryRef, reference: configMap, label: ConfigMap, description: An entry of a ConfigMap. Elsewhere it needs a ReferenceGrant.}
  caRef:
    description: A ConfigMap or a Secret with PEM certificates in ca.crt, and any CRLs in ca.crl.
    reference: cas
    label: CAs
    unset: the system's
    doc: The CAs for the filter's call-outs
    fields: {kind: {type: string, enum: [ConfigMap, Secret]}, name: {type: dnsName, required: true}, namespace: dnsLabel}

  authenticator:
    fields:
      provider: {type: string, unset: the filter's id, doc: "A name for this filter, shown in refusals and in the principal. At most 256 bytes"}
      mode: {type: string, enum: [required, optional], default: required, doc: "See below. A filter's config may also say `sufficient`"}
      skipPaths: {type: strings, doc: "Paths that need neither authentication nor authorization. Each is exact, or a prefix that ends in `*`"}
      identityHeaders:
        fields:
          principal: {type: string, default: X-Auth-Principal, doc: "Tells the backend the principal's id. `\"\"` sends none"}
          roles: {type: string, default: X-Auth-Roles, doc: "Its roles, joined by commas, if it has any"}
          scopes: {type: string, default: X-Auth-Scopes, doc: "Its scopes, likewise"}
      claimHeaders: {type: stringMap, doc: '`{"X-Email": "email"}` sends a [claim](#the-principal) to the backend'}
      errorFormat: errorFormat
      cache:
        fields:
          ttl: {type: duration, unset: "`60s`; for `forward_auth`, `0s`", doc: "How long a success is remembered, at most `24h`, and never past the credential's own expiry. `0s` turns the cache off"}
          maxEntries: {type: count, default: 10000, doc: "From 16 to 100,000. An entry counts once for each 2 KiB. The least recently used go first"}
      caCertificateRef: caRef
      authenticatedBy: {type: string, internal: true}
  forwarding:
    fields:
      forwardCredentials:
        type: boolean
        description: Whether the backend gets the client's credentials. By default only that of a route in this policy's namespace does.
        unset: "[by namespace](#who-sees-the-credentials)"
        doc: Whether the backend gets the client's key, token, password or cookie. Not for `mtls`
  bearer:
    fields:
      token:
        fields:
          header: {type: string, default: Authorization, carries: headers, doc: Where the token is}
          prefix: {type: string, default: "Bearer ", doc: "Removed, whatever its case. A value without it is used whole"}
          cookie: {type: string, carries: cookies, doc: Tried second}
          queryParameter: {type: string, carries: queryParameters, doc: Tried third}
      claims:
        fields:
          subject: {type: string, default: sub, doc: The claim that gives the id}
          name: {type: string, default: name, doc: The claim that gives the name}
          roles: {type: string, unset: "`roles`; for `introspection`, none", doc: "The claim with the roles: a list, or a string split at commas"}
          scopes: {type: string, default: scope, doc: "The claim with the scopes: a list, or a string split at spaces"}
      audiences: {type: strings, unset: none, doc: "`aud` must hold one of these. `[\"*\"]` accepts any application's token, and an empty list is refused"}
      requiredScopes: {type: strings, doc: A token that lacks one gets 403}
  decisionService:
    fields:
      url: {type: string, required: true, callout: true, doc: "Such as `http://opa:8181/v1/data/shop/allow` or `https://pdp/access/v1/evaluation`"}
      tokenRef: {type: secretRef, becomes: tokenCredential, doc: Sent as a bearer token}
      requestHeaders: {type: strings, unset: all, doc: "The client's headers that the service gets. Name few, as they are part of the cache's key"}
      timeout: {type: timeout, default: 100ms, doc: How long a request waits for the service}
      cache:
        fields:
          ttl: {type: duration, default: 5m, doc: "`true` and `false` are cached. Failures are not, nor is OPA's undefined result, which denies"}
          maxEntries: {type: count, default: 10000, doc: "From 16 to 100,000"}
      failOpen: {type: boolean, default: false, doc: "Whether a request passes when the service fails. Otherwise it gets 403, as it always does after a 4xx other than 408 and 429"}
  processingMode:
    fields:
      headers: {type: boolean, default: true, doc: The processor is sent the headers}
      body: {type: string, enum: [none, streamed, buffered, bufferedPartial, fullDuplex], default: none, doc: "How it is sent the body, as in Envoy's `BodySendMode`"}
      trailers: {type: boolean, default: false, doc: "It is sent the trailers. With `fullDuplex` it always is"}
  page:
    fields:
      status: {type: integer, minimum: 200, maximum: 599, unset: "`200`; for a page, the response's", doc: The status to send}
      body: {type: string, unset: empty, doc: "Sent as it is, at most 1 MiB"}
      bodyRef: {type: configMapRef, becomes: body}
      contentType: {type: string, default: text/plain; charset=utf-8, doc: The body's media type}
      headers: {type: stringMap, secret: true, doc: "Headers to set. A `Location` with a placeholder such as `$host` is refused"}

settings:
  requestId:
    description: Gives each request an id.
    stage: early
    filter: request_id
    role: editor
    access: none
    cases: [{when: {trustClient: true}, access: discloses}]
    fields:
      header: {type: string, default: X-Request-Id, doc: "Carries the id, a random UUID, to the backend"}
      trustClient: {type: boolean, default: false, doc: "Keep an id that the request came with, if it is 1 to 128 letters, digits and `-_.:=+/@`"}
      response: {type: boolean, default: true, doc: Also set the header on the response}
  securityHeaders:
    description: Adds headers to responses. "" leaves one out.
    stage: early
    filter: security_headers
    role: editor
    access: none
    fields:
      hsts: {type: string, default: max-age=31536000; includeSubDomains, doc: "`Strict-Transport-Security`"}
      csp: {type: string, default: "default-src 'self'", doc: "`Content-Security-Policy`"}
      frameOptions: {type: string, default: DENY, doc: "`X-Frame-Options`"}
      contentTypeOptions: {type: string, default: nosniff, doc: "`X-Content-Type-Options`"}
      xssProtection: {type: string, default: 1; mode=block, doc: "`X-XSS-Protection`"}
      referrerPolicy: {type: string, default: strict-origin-when-cross-origin, doc: "`Referrer-Policy`"}
      permissionsPolicy: {type: string, unset: none, doc: "`Permissions-Policy`"}
      overwrite: {type: boolean, default: false, doc: Replace a header that the backend has set}
  ipRules:
    description: Answers 403 by client address. Deny beats allow.
    stage: early
    guard: true
    filter: ip_rules
    role: guardOnce
    access: none
    refuses: 403 unless the client's address is allowed
    fields:
      allow: {type: strings, unset: everyone, doc: "If the key is there, only these clients pass. `[]` lets nobody pass"}
      deny: {type: strings, unset: nobody, doc: "These clients get 403, whatever `allow` says"}
      errorFormat: errorFormat
  bodyLimit:
    description: Answers 413 to a longer request body.
    stage: bodyLimit
    filter: body_limit
    role: editor
    access: none
    refuses: 413 to a body over its limit
    fields:
      maxBytes: {type: size, unset: required, doc: "The longest request body. `0` allows none"}
      errorFormat: errorFormat
  plugins: {stage: plugins, internal: true}
  scriptRef: {stage: plugins, internal: true}

  authentication:
    description: Whether a request needs all the credentials below, or any one.
    stage: authentication
    guard: true
    fields:
      require: {type: string, enum: [all, any], default: all, doc: "Whether a request must pass every way to authenticate that its route has, or one"}
  mtls:
    description: Takes the principal from the client's certificate.
    stage: authentication
    guard: true
    filter: mtls
    access: none
    refuses: 401 without a trusted client certificate
    include: [authenticator]
    fields:
      caCertificates: {type: string, unset: required, group: caCertificates, doc: "PEM. The client's certificate must lead to one of these, and be fit for a TLS client. Their [CRLs](../guides/tls.md#revocation) may follow them"}
      caCertificateRef: {type: caRef, becomes: caCertificates, group: caCertificates, unset: "", doc: ""}
      identity: {type: string, enum: [commonName, uriName, dnsName, none], default: commonName, doc: "The certificate's first name of this kind gives the id `mtls:NAME`. With `none` it is `mtls:verified`, and there are no roles"}
      roles: {type: listMap, doc: "Patterns, each with its roles. The principal gets those of all that match its name"}
  jwt:
    description: Checks a JSON Web Token.
    stage: authentication
    guard: true
    filter: jwt
    access: reads
    refuses: 401 without a valid token
    include: [bearer, forwarding, authenticator]
    fields:
      secretRef: {type: secretRef, becomes: secretCredential, group: keys, doc: "A shared secret of at least 32 bytes for HS256, 48 for HS384 and 64 for HS512"}
      # People paste private keys into these two.
      publicKey: {type: string, group: keys, secret: true, doc: "PEM: a public key or a certificate"}
      publicKeyRef: {type: configMapRef, becomes: publicKey, group: keys}
      jwks: {type: string, group: keys, secret: true, doc: A JSON Web Key Set}
      jwksRef: {type: configMapRef, becomes: jwks, group: keys}
      jwksUrl: {type: string, group: keys, callout: true, doc: Where to fetch a key set}
      jwksTokenRef: {type: secretRef, becomes: jwksTokenCredential, group: keys, doc: Sent as a bearer token with the requests for the discovery document and the keys}
      discovery: {type: boolean, default: false, group: keys, doc: "Finds the key set's URL at `ISSUER/.well-known/openid-configuration`"}
      issuer: {type: string, unset: any, callout: true, calloutIf: discovery, doc: "What `iss` must be. Required with `discovery`, where the provider may spell it with or without a last slash"}
      algorithms: {type: strings, unset: by key, doc: "Any of HS, RS, PS and ES with 256, 384 or 512, and `EdDSA`"}
      types: {type: strings, default: [JWT, at+jwt, JOSE], doc: "What the `typ` header must be, in any case and with or without `application/`. A token without one is a `JWT`"}
      leeway: {type: duration, default: 60s, doc: "For `exp` and `nbf`, at most `1h`"}
      refresh:
        fields:
          interval: {type: duration, default: 1h, doc: How often keys are fetched}
          minInterval: {type: duration, default: 10s, doc: "A token with an unknown `kid` has them fetched at once, but no more often than this"}
          maxStale: {type: duration, default: 24h, doc: How long keys outlast a refresh that is due and keeps failing}
          timeout: {type: timeout, default: 5s, doc: Of one fetch}
  apiKey:
    description: Checks a key in a header or the query.
    stage: authentication
    guard: true
    filter: api_key
    refuses: 401 without a valid API key
    include: [forwarding, authenticator]
    fields:
      header: {type: string, default: X-API-Key, carries: headers, doc: Where the key is}
      queryParameter: {type: string, carries: queryParameters, doc: Tried second}
      keys:
        type: array
        maxItems: 256
        fields:
          name: {type: string, required: true, doc: "The principal's id is `apikey:NAME`. Several keys may share a name"}
          keyRef: {type: secretRef, required: true, becomes: keyCredential, doc: The key. Space around it is ignored}
          roles: {type: strings, default: [api_consumer], doc: The principal's roles}
          scopes: {type: strings, doc: The principal's scopes}
          requestsPerMinute: {type: size, unset: no limit, doc: "In each proxy and each minute of the clock. Past it, [429](builtin-filters.md#rate_limit)"}
      validator:
        fields:
          url: {type: string, required: true, callout: true, doc: "Is asked about keys that are not in `keys`"}
          timeout: {type: timeout, default: 5s, doc: How long a request waits for it}
  basicAuth:
    description: Checks a user name and password against an htpasswd file.
    stage: authentication
    guard: true
    filter: basic_auth
    credentialHeader: Authorization
    refuses: 401 without a valid user and password
    include: [forwarding, authenticator]
    fields:
      htpasswdRef: {type: secretRef, becomes: htpasswdCredential, unset: required, doc: "Lines of `user:hash`, as `htpasswd -B` writes them"}
      realm: {type: string, default: Restricted, doc: "Sent in `WWW-Authenticate`"}
      roles: {type: listMap, doc: 'The roles of each user: `{"alice": ["admin"]}`'}
  introspection:
    description: Asks an RFC 7662 endpoint about an opaque token.
    stage: authentication
    guard: true
    filter: introspection
    refuses: 401 without a token that its service calls active
    include: [bearer, forwarding, authenticator]
    # Without the group, a route could have its Gateway's client secret sent to a URL of its own.
    fields:
      url: {type: string, unset: required, group: url, callout: true, doc: "Gets the token in a POST. With `tenant` it holds `{namespace}`"}
      clientId: {type: string, group: url, doc: "Sent with the secret as Basic credentials, with no further encoding"}
      clientSecretRef: {type: secretRef, becomes: clientSecretCredential, group: url, doc: Space around the secret is ignored}
      caCertificateRef: {type: caRef, group: url}
      timeout: {type: timeout, default: 5s, doc: How long a request waits for the endpoint}
      tenant:
        group: url
        fields:
          baseDomain: {type: string, required: true, doc: The request's host must end in this}
          layout: {type: strings, required: true, doc: "What each label before that is, from the left: `namespace` (or `tenant`) once, and `service` or `ignore`"}
          namespaces: {type: strings, unset: any, doc: "The only namespaces that a host may name, or `[\"*\"]`. Required with a client secret. A tenant's policy must list them by name, and needs a [ReferenceGrant](../guides/policies.md#call-outs) in each"}
          excludedNamespaces: {type: strings, doc: "Those that it may not. Nor may it name `kube-*`, unless `namespaces` lists it by name"}
  forwardAuth:
    description: Asks a service such as oauth2-proxy.
    stage: authentication
    guard: true
    filter: forward_auth
    refuses: whatever its service refuses
    include: [forwarding, authenticator]
    fields:
      protocol: {type: string, enum: [subrequest, http, grpc], default: subrequest, internal: true, doc: "`http` and `grpc` are those of `ExternalAuth`"}
      url: {type: string, callout: true, doc: "Required for `subrequest`. The others call the filter's backend"}
      pathPrefix: {type: string, internal: true, doc: "For `http`: goes before the request's path"}
      requestHeaders: {type: strings, default: [Authorization, Cookie], carries: headers, doc: "The client's headers that the service gets. `http` and `grpc` have other defaults: see below"}
      responseHeaders: {type: strings, unset: see below, doc: The service's headers that the backend gets. A client's own copies are always removed}
      principalFrom:
        fields:
          subject: {type: string, default: X-Auth-Subject, doc: The service's header that gives the principal's id. A client's copies of these three are removed}
          roles: {type: string, default: X-Auth-Role, doc: The one that lists its roles}
          scopes: {type: string, default: X-Auth-Scopes, doc: The one that lists its scopes}
          separator: {type: string, minLength: 1, maxLength: 1, unset: '`,`, but `\|` for headers that start with `X-authentik-`', doc: What separates the items of those lists}
      maxBodyBytes: {type: size, default: 0, internal: true, doc: "Above 0, for `http` and `grpc`: the service gets the body, and a longer one is answered with 413. At most 64 MiB"}
      relayDenials: {type: boolean, default: true, doc: "The client gets the service's refusal as it is. With `false` it gets Cuttle's 401, unless the refusal is a redirect"}
      signInUrl: {type: string, doc: "For `subrequest`: the service's 401 to a GET or HEAD becomes a redirect to this URL or path, with the request's URL as `rd`. A path stays on the request's host"}
      timeout: {type: timeout, default: 5s, doc: How long a request waits for the service}
      sessionCookies:
        type: strings
        maxItems: 64
        description: The cookies that are credentials, each a name or a prefix that ends in *. By default all are.
        carries: cookies
        unset: all
        doc: The cookies that are [credentials](#who-sees-the-credentials). Each is a name, or a prefix that ends in `*`, such as `_oauth2_proxy*`
  authProvider: {stage: authentication, guard: true, internal: true}
  authorization:
    description: Decides what the principal may do.
    stage: authorization
    guard: true
    filter: authorization
    access: none
    cases: [{when: {opa: "*"}, access: discloses}, {when: {authzen: "*"}, access: discloses}]
    refuses: 403 unless its rules allow the caller, and 401 without a caller
    fields:
      roles: {type: strings, doc: The principal has one of these. An empty list is refused}
      scopes: {type: strings, doc: It has all of these}
      rules:
        type: array
        doc: The first rule whose conditions all hold decides, or else `defaultAction`
        fields:
          action: {type: string, enum: [allow, deny], default: allow, doc: What the rule decides}
          name: {type: string, doc: For the message of a denial}
          methods: {type: strings, doc: "One of these. Denying `GET` also denies `HEAD`"}
          paths: {type: strings, doc: "One of these: exact, or a prefix that ends in `*`. See [below](#paths)"}
          principals: {type: strings, doc: One of these ids}
          roles: {type: strings, doc: One of these roles}
          scopes: {type: strings, doc: All of these scopes}
          claims: {type: listMap, secret: true, doc: '`{"groups": ["a", "b"]}`: each claim is one of its values, or is a list that holds one'}
      defaultAction: {type: string, enum: [allow, deny], default: deny, doc: For a request that no rule matches}
      allowAnonymous: {type: boolean, default: false, doc: "Whether a request without a principal is judged too. If not, or if it is denied, it gets 401. With `true`, no `skipPaths` exempt a request from this filter"}
      opa: {include: [decisionService], doc: "An [OPA server](#opa-and-authzen) allows the request"}
      authzen:
        include: [decisionService]
        doc: An [AuthZEN service](#opa-and-authzen) allows the request
        fields:
          subjectType: {type: string, default: user, doc: The type of the subject that it is asked about}
          resourceType: {type: string, default: route, doc: The type of the resource}
      route:
        fields:
          upstream: {type: string, doc: Passed to the services}
          metadata: {type: stringMap, secret: true, doc: Passed to the services}
      caCertificateRef: caRef
      errorFormat: errorFormat
  rateLimit:
    description: Answers 429 past a rate.
    stage: rateLimit
    guard: true
    filter: rate_limit
    role: guardOnce
    access: none
    cases: [{when: {header: "*", store: "*"}, access: discloses}, {when: {header: "*"}, access: reads}]
    refuses: 429 past its rate
    fields:
      requests: {type: size, unset: required, doc: "How many a window allows, up to 4,294,967,295. `0` refuses all"}
      window: {type: duration, unset: required, doc: "From `1ms` to `8784h` (366 days)"}
      algorithm: {type: string, enum: [tokenBucket, fixedWindow], default: tokenBucket, doc: "`tokenBucket` refills evenly. `fixedWindow` starts again at each multiple of `window` since the Unix epoch, as Octopus does"}
      burst: {type: size, unset: "`requests`", doc: "The size of a token bucket, at least 1. Not for `fixedWindow`"}
      by: {type: array, items: {type: string, enum: [route, rule, clientAddress, header, principal]}, default: [route], doc: "What tells buckets apart. With `[]` there is one bucket"}
      header: {type: string, doc: 'The request header for `by: ["header"]`. `Host` counts in lower case and without its port'}
      ipv4Prefix: {type: integer, minimum: 0, maximum: 32, default: 32, doc: Client addresses with this many leading bits in common share a bucket}
      ipv6Prefix: {type: integer, minimum: 0, maximum: 128, default: 64, doc: The same for IPv6}
      principals: {type: strings, unset: everyone, doc: Only requests of these principal ids are counted and limited}
      maxKeys: {type: count, default: 100000, doc: "How many buckets a proxy keeps, from 16 to 1,000,000. Only for `local` scope"}
      scope: {type: string, enum: [local, global], default: local, doc: "`local` counts in each proxy, exactly across its workers. `global` counts in `store`"}
      store:
        description: Valkey or Redis, for the global scope.
        doc: Required for [`global` scope](#global-scope)
        fields:
          address: {type: string, required: true, callout: true, doc: "`host:port` or `[IPv6]:port` of Valkey, or of Redis 5 or later"}
          keyPrefix: {type: string, internal: true, unset: required, doc: "Starts each key, and has at most 512 bytes. Proxies with the same prefix share their counts, so Cuttle sets it"}
          username: {type: string, doc: For an ACL user}
          passwordRef: {type: secretRef, becomes: passwordCredential, doc: The password}
          database: {type: size, default: 0, doc: The database's number}
          timeout: {type: timeout, default: 250ms, doc: "How long a request waits for the store, at most `5s`"}
          failOpen: {type: boolean, default: false, doc: "When the store fails or is late: `true` lets the request go on, `false` answers 503"}
      errorFormat: errorFormat

  scripts:
    description: Rhai scripts. One replaces a weaker policy's of the same name.
    stage: user
    filter: rhai
    cases:
      - {when: {mode: request}, role: guardOnce}
      - {when: {mode: response}, role: editor, access: none}
      - {when: {mode: authorize}, access: none}
      - {when: {mode: host}, role: editor}
    type: array
    maxItems: 16
    x-kubernetes-list-type: map
    x-kubernetes-list-map-keys: [name]
    fields:
      name: {type: dnsLabel, required: true, doc: "Names the script in the log. A filter's config may leave it out, and is then named for its mode"}
      mode: {type: string, enum: [request, response, authorize], required: true, doc: "A filter's config may also say `host`"}
      script: {type: string, unset: required, secret: true, doc: "The source. One that does not compile is refused, with line and column"}
      scriptRef: {type: configMapRef, becomes: script}
      timeout: {type: timeout, unset: what the request has left, doc: "Processor time for one run, from `1ms` to `1s`"}
      continueOnError: {type: boolean, default: false, doc: "For `request` and `response`: after an error, pass the message on unchanged in place of answering 500"}
      maxBodyBytes: {type: size, default: 1048576, doc: "For `request` and `response`: the largest `body`, at most 1 MiB"}
      message: {type: string, default: Denied by an authorization rule, doc: "For `authorize`: the 403's message"}
      errorFormat: {type: errorFormat, doc: "For `authorize`: with `text`, the body of a refusal is the message alone"}
  extProc:
    description: Has a service that speaks Envoy's ext_proc protocol read and edit messages.
    stage: user
    guard: true
    filter: ext_proc
    # A second run would make its edits twice.
    role: guardOnce
    cases: [{when: {endpointPicker: true}, role: editor}]
    refuses: whatever its processor refuses
    fields:
      url: {type: string, callout: true, group: url, unset: required, doc: "The processor's gRPC server, as `http://host:port` or `https://host:port`"}
      caCertificateRef: {type: caRef, group: url}
      request: {include: [processingMode], doc: What the processor is sent of a request}
      response: {include: [processingMode], doc: "The same, of a backend's response"}
      timeout: {type: timeout, default: 5s, doc: "How long each of its answers may take, from `1ms` to `10m`"}
      maxBodyBytes: {type: size, default: 1048576, doc: "The most that is held of one body, at most 64 MiB"}
      failOpen: {type: boolean, default: false, doc: "If the processor fails, pass the message on as it is, in place of answering 500 or 504"}
      allowModeOverride: {type: boolean, default: false, doc: "The processor may change `request` and `response` for one request"}
      allowAmbiguousPaths: {type: boolean, default: false, doc: "Pass on paths that a backend may read differently from the processor, in place of answering 400"}
      endpointPicker: {type: boolean, default: false, internal: true, doc: "It is an InferencePool's, and chooses the endpoint"}
  filters:
    description: Filters by id. One replaces a weaker policy's of the same name.
    stage: user
    type: array
    maxItems: 16
    x-kubernetes-list-type: map
    x-kubernetes-list-map-keys: [name]
    fields:
      name: {type: dnsLabel, required: true, doc: What other policies replace or disable it by}
      id:
        type: string
        required: true
        description: A module of --filter-dir, less ".so", or a built-in filter.
        doc: A [module](filters.md) of `--filter-dir`, or any built-in filter but `convention` and `credentials`
      config: {type: object, x-kubernetes-preserve-unknown-fields: true, doc: "Passed to it as JSON. Of a module's config, Inspect shows only the keys"}
      credentials:
        type: array
        maxItems: 64
        x-kubernetes-list-type: map
        x-kubernetes-list-map-keys: [name]
        fields:
          name: {type: string, required: true, doc: What the filter asks for the credential by}
          secretRef: {type: secretRef, required: true, doc: The credential}
      caCertificateRef: caRef
      timeout: {type: duration, default: 10s, constant: kPauseTimeout, doc: How long it may keep a request paused}

  convention.script: {stage: late, filter: rhai, internal: true}
  convention:
    stage: late
    internal: true
    filter: convention
    choosesBackend: true
    role: editor
    access: none
    cases: [{when: {previewOnly: true}, role: repeatedEditor}]
    # Its config says which namespaces are out of its reach.
    reserved: Use an OctopusRoute's convention.
    fields:
      baseDomain: {type: string, unset: required, doc: "What follows the labels of `layout`"}
      layout: {type: strings, doc: "The role of each label, from the left: `service`, `namespace` (or `tenant`), `ignore`"}
      defaultService: {type: string, doc: For when no label gives the service}
      port: {type: integer, minimum: 1, maximum: 65535, default: 80, doc: The backend's port}
      backendStrategy: {type: string, enum: [ServiceDNS, EndpointSlice], default: ServiceDNS, doc: "`ServiceDNS` resolves `SERVICE.NAMESPACE.svc`. `EndpointSlice` takes the endpoints that the agent has sent under that name"}
      stripPrefix: {type: string, doc: "The route's own rewrite. The filter applies it, before a rule's"}
      addPrefix: {type: string, doc: Likewise}
      pathMode: {type: string, enum: [strip, passthrough], default: strip, doc: "`passthrough` turns off every rewrite"}
      routeRules:
        type: array
        fields:
          pathPrefix: {type: string, required: true, doc: "The first rule whose prefix starts the original path, in whole segments, applies"}
          stripPrefix: {type: boolean, default: false, doc: "Whether to remove `pathPrefix`"}
          addPrefix: {type: string, doc: Goes before the path}
          serviceOverride: {type: string, doc: Replaces the service}
          portOverride: {type: integer, minimum: 1, maximum: 65535, doc: Replaces the port}
      systemNamespaces: {type: strings, doc: "Namespaces that are out of reach, besides `kube-*` and `cuttle-system`"}
      allowedSystemNamespaces: {type: strings, doc: Exceptions to those}
      allowedServices: {type: strings, unset: all, doc: "The only Services in reach, each as `NAMESPACE/NAME` or `NAMESPACE/*`"}
      deniedServices: {type: strings, doc: "Services that are out of reach, in the same form"}
      previewOnly: {type: boolean, default: false, doc: "Only tells later guards the rewritten path, and needs no `baseDomain`"}
  convention.preview: {stage: bodyLimit, filter: convention, internal: true}
  credentials:
    stage: late
    internal: true
    filter: credentials
    role: repeatedEditor
    # It would give a route's filters the credentials that are withheld from them.
    reserved: Set forwardCredentials where the credentials are checked.
    fields: {restore: boolean, headers: strings, cookies: strings, queryParameters: strings}
  relocate:
    description: Puts a stripped path prefix back into redirects and cookies.
    stage: late
    filter: relocate
    role: editor
    access: none
    fields:
      stripPrefix: {type: string, doc: What the route removes from request paths. It is put back}
      addPrefix: {type: string, doc: What the route adds to request paths. It is removed first}
      redirects: {type: boolean, default: false, doc: "Rewrite `Location`, `Content-Location` and the URL in `Refresh`"}
      cookiePath: {type: boolean, default: false, doc: "Rewrite `Path` in each `Set-Cookie`"}
  errorPages:
    description: Gives a fixed reply, or replaces the bodies of errors.
    stage: late
    filter: error_pages
    role: editor
    access: none
    fields:
      reply: {include: [page], doc: "Answers every request, so the rule needs no backend"}
      pages:
        type: array
        include: [page]
        doc: The first page that fits a response replaces its body
        fields:
          statuses: {type: array, items: {x-kubernetes-int-or-string: true}, doc: 'It fits any of these: `404`, `"404"` or `"500-599"`'}
          causes: {type: strings, doc: "It fits any of these: `backend` for a backend's response, `gateway` for every other, `filter_reply` for a filter's, `route_reply` for a redirect or preflight of the route, or [a cause of an error](proxy.md) such as `no_endpoint`"}
  compression:
    description: Compresses responses.
    stage: late
    filter: compression
    role: editor
    access: none
    fields:
      algorithms: {type: array, items: {type: string, enum: [br, zstd, gzip]}, default: [br, zstd, gzip], doc: "The one with the client's highest q-value is used; among equals, the first here"}
      level: {type: integer, minimum: 1, maximum: 9, default: 6, doc: "On each algorithm's own scale, where 1 is the fastest"}
      minBytes: {type: size, default: 1024, doc: "A response with a shorter `Content-Length` stays as it is"}
      types: {type: strings, unset: see below, doc: "Media types: `text/html`, `text/*` or `*+json`"}

  timeouts:
    stage: rule
    fields:
      request: {type: duration, unset: none, doc: From the request's head to the response's end}
      backendRequest: {type: duration, to: attempt, unset: none, doc: "The same, for each attempt"}
      responseHead: {type: duration, unset: none, doc: "For each attempt, from the end of the request to the head of the response"}
      idle: {type: duration, default: 5m, constant: kIdleTimeout, doc: With no byte moving either way}
  retry:
    description: Repeats idempotent requests that fail or get one of these codes.
    stage: rule
    fields:
      attempts: {type: integer, minimum: 0, maximum: 100, default: 2, doc: Beyond the first. Only idempotent requests are repeated}
      codes: {type: array, items: {type: integer, minimum: 400, maximum: 599}, to: statuses, unset: none, doc: "Statuses to retry, besides failed connections and timeouts"}
      backoff: {type: duration, default: 25ms, constant: kRetryBackoff, doc: The least wait}
  cookieAffinity:
    description: Keeps a client on one endpoint, by a cookie.
    stage: rule
    to: affinity
    fields:
      name: {type: string, maxLength: 256, pattern: "^[-A-Za-z0-9!#$%&'*+.^_`|~]+$", to: cookie, unset: one for each rule, doc: The cookie's name}
      path: {type: string, maxLength: 1024, pattern: "^/[!-:<-~]*$", unset: "`/`", doc: Its Path}
      domain: {type: string, maxLength: 253, pattern: "^[-.A-Za-z0-9]+$", unset: the request's host alone, doc: Its Domain}
      maxAge: {type: duration, to: lifetime, unset: until the browser closes, doc: "Its Max-Age, after which the client is balanced anew"}
      sameSite: {type: string, enum: [Lax, Strict, None, Omit], default: Lax, doc: "Its SameSite. `Omit` leaves the attribute out"}
      secure: {type: string, enum: [auto, always, never], default: auto, doc: "Whether it is Secure. `auto`: over TLS, and wherever browsers demand it"}
      httpOnly: {type: boolean, unset: "`true`", doc: Whether it is HttpOnly}
      partitioned: {type: boolean, default: false, doc: Whether it is Partitioned}
  cors:
    description: As Gateway API's CORS filter.
    stage: rule
    to: actions.cors
    fields:
      allowOrigins: {type: strings, doc: "The origins that may read responses. These six fields are those of Gateway API's CORS filter"}
      allowMethods: {type: strings, doc: The methods that a preflight allows}
      allowHeaders: {type: strings, doc: The request headers that a preflight allows}
      exposeHeaders: {type: strings, doc: The response headers that scripts may read}
      allowCredentials: {type: boolean, default: false, doc: Whether requests may carry cookies and other credentials}
      maxAge: {type: count, to: maxAgeSeconds, doc: "How long a browser may cache a preflight's answer, in seconds"}
  rewrite:
    description: Replaces the first match of an RE2 expression in the path.
    stage: rule
    to: actions.rewrite.path.regex
    fields:
      pattern: {type: string, minLength: 1, maxLength: 1024, required: true, group: "", doc: "RE2. Its first match in the path is replaced, and the query is kept"}
      substitution:
        type: string
        maxLength: 1024
        required: true
        group: ""
        description: \1 to \9 stand for the pattern's groups.
        doc: "`\\1` to `\\9` stand for the groups. `$1`, `${name}` and nginx's variables such as `$uri` are refused. On a rule that redirects, this gives the Location's path"

  balancing:
    stage: cluster
    fields:
      algorithm: {type: string, enum: [adaptive, roundRobin, leastConnections, random, ipHash, consistentHash], to: policy, default: adaptive, doc: "How an endpoint is chosen. `adaptive` passes over those that are failing, slow, busy or new"}
      hashKey:
        description: For consistentHash. Without it, the path.
        derives: [header, cookie, query]
        unset: the path
        doc: What `consistentHash` hashes. It makes that algorithm the default
        fields:
          from: {type: string, enum: [header, cookie, query], required: true, doc: Where the key is}
          name: {type: string, minLength: 1, maxLength: 256, required: true, doc: Its name there}
  healthCheck:
    description: Asks each endpoint whether it is well.
    stage: cluster
    fields:
      protocol: {type: string, enum: [tcp, http, grpc], unset: "`http` with a `path`, `grpc` with a `service`, else `tcp`", doc: How an endpoint is asked}
      path: {type: string, pattern: '^/[!"$-~]*$', default: /, constant: kProbePath, doc: "For `http`, which wants 2xx or 3xx"}
      host: {type: string, pattern: "^[-.A-Za-z0-9]+(:[0-9]{1,5})?$", unset: the endpoint, doc: The host that a check names}
      service: {type: string, unset: none, doc: "For `grpc`"}
      interval: {type: duration, pattern: "^([1-9][0-9]{2,4}ms|[1-9][0-9]{0,4}(h|m|s)([0-9]{1,5}(m|s|ms)){0,3})$", default: 5s, constant: kProbeInterval, description: At least 100ms.}
      timeout: {type: duration, default: 2s, constant: kProbeTimeout, doc: Of one check}
      healthyThreshold: {type: count, default: 2, constant: kHealthyThreshold, doc: Passed checks in a row that make an endpoint healthy}
      unhealthyThreshold: {type: count, default: 3, constant: kUnhealthyThreshold, doc: Failed checks in a row that make it unhealthy}
  ejection:
    description: Sets an endpoint aside after failures in a row.
    stage: cluster
    fields:
      enabled: {type: boolean, derives: [disabled], default: true, doc: "Sets an endpoint aside after failed connections, resets and timeouts"}
      serverErrors: {type: boolean, default: false, doc: A 5xx counts too}
      consecutiveFailures: {type: count, default: 5, constant: kEjectionFailures, doc: How many of those it takes}
      duration: {type: duration, default: 10s, constant: kEjectionDuration, doc: For how long}
  circuitBreaker:
    description: Answers 503 at once in place of adding to a backend's trouble.
    stage: cluster
    fields:
      maxRequests: {type: count, unset: no limit, doc: "In flight, in each proxy. Past it, 503"}
      failurePercent: {type: integer, minimum: 1, maximum: 100, derives: [failureRatio], unset: never, doc: Opens when this share of the last 10 s failed or got 5xx}
      minRequests: {type: count, default: 10, constant: kBreakerMinRequests, doc: It does not open on fewer requests than this}
      openDuration: {type: duration, default: 30s, constant: kBreakerOpenDuration, doc: How long it stays open}
      perEndpoint: {type: boolean, default: false, doc: Each endpoint has a breaker of its own}
  backendConnection:
    stage: cluster
    to: ""
    fields:
      timeout: {type: duration, to: connectTimeout, default: 5s, constant: kConnectTimeout, doc: To connect}
      proxyProtocol: {type: string, enum: [v1, v2], derives: [proxyProtocolVersion], unset: none, description: For TLSRoutes and TCPRoutes.}

  clients:
    description: Whom a listener believes, and how patient it is.
    stage: listener
    fields:
      trustedProxies: {type: strings, to: forwardedHeadersFrom, perListener: true, unset: none, description: CIDRs whose X-Forwarded-* and Forwarded headers are believed., doc: "Addresses or CIDRs whose `X-Forwarded-*` and `Forwarded` are believed"}
      proxyProtocolFrom: {type: strings, unset: none, description: CIDRs whose connections must open with a PROXY header., doc: Addresses or CIDRs whose connections must open with a PROXY header. Others are served as they are}
      headTimeout: {type: duration, default: 10s, constant: kHeadTimeout, doc: To send a request's head or finish a handshake}
      idleTimeout: {type: duration, unset: "`75s`; UDP `60s`", doc: For a connection with no request}
      rejectEncodedSlashes: {type: boolean, perListener: true, default: false, doc: "Answer 400 to a path with `%2F` or `%5C`"}
      maxUdpSessions: {type: integer, minimum: 1, maximum: 65536, default: 4096, constant: kMaxUdpSessions, doc: For each worker}
      http3: {type: boolean, perListener: true, default: false, doc: "An HTTPS listener also serves [HTTP/3](../guides/http3.md), on the same port of UDP"}
