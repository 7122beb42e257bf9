  # What decides who may pass, and how often.
  ipRules:
    description: Answers 403 by client address. Deny beats allow.
    stage: early
    guard: true
    filter: ip_rules
    role: guardOnce
    access: none
    cases: [{when: {rules: "*"}, role: guard}]
    refuses: 403 unless the client's address is allowed
    fields:
      allow: {type: strings, unset: everyone, doc: "If the key is there, only these clients pass. `[]` lets nobody pass"}
      deny: {type: strings, unset: nobody, doc: "These clients get 403, whatever `allow` says"}
      rules:
        type: array
        maxItems: 256
        doc: For the clients that both lists let pass, the first rule that fits decides. If none does, the request passes
        fields:
          action: {type: string, enum: [allow, deny], required: true, doc: What the rule decides}
          addresses: {type: strings, unset: all, doc: The clients that it fits}
          methods: {type: strings, unset: all, doc: "The methods that it fits. `GET` includes `HEAD`"}
          exceptMethods: {type: strings, doc: "Those that it does not fit, likewise"}
      mode: {type: string, enum: [required, sufficient], default: required, internal: true, doc: "With `sufficient`, an address that is expressly allowed stands in for the [authentication](auth.md#what-all-authentication-filters-share) that follows, and no other is refused here"}
      errorFormat: errorFormat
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
      htpasswdRef: {type: secretRef, becomes: htpasswdCredential, group: users, unset: "this or `users`", doc: "Lines of `user:hash`, as `htpasswd -B` writes them"}
      users:
        type: array
        maxItems: 1024
        group: users
        fields:
          name: {type: string, required: true, doc: "A user, in place of a line of the file"}
          hashRef: {type: secretRef, required: true, becomes: hashCredential, doc: The hash of that user's password}
      legacyHashes: {type: boolean, default: false, doc: "Also take the [weak hashes](#basic_auth) that nginx does, and of several lines for one user the first"}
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
      target: {type: string, unset: "that of `url`", doc: "Text with variables: the path and the query that the service is asked for"}
      method: {type: string, default: GET, doc: The method that it is asked with. No body is sent}
      setHeaders:
        type: array
        maxItems: 64
        doc: More headers for the service. Each replaces any other of its name
        fields:
          name: {type: string, required: true, doc: The header}
          value: {type: string, secret: true, unset: empty, doc: "Text with variables. If it comes out empty, the header is left out"}
      pathPrefix: {type: string, internal: true, doc: "For `http`: goes before the request's path"}
      requestHeaders: {type: strings, default: [Authorization, Cookie], carries: headers, doc: "The client's headers that the service gets, or `[\"*\"]` for all. `http` and `grpc` have other defaults: see below"}
      responseHeaders: {type: strings, unset: see below, doc: The service's headers that the backend gets. A client's own copies are always removed}
      principalFrom:
        fields:
          subject: {type: string, default: X-Auth-Subject, doc: The service's header that gives the principal's id. A client's copies of these three are removed}
          roles: {type: string, default: X-Auth-Role, doc: The one that lists its roles}
          scopes: {type: string, default: X-Auth-Scopes, doc: The one that lists its scopes}
          separator: {type: string, minLength: 1, maxLength: 1, unset: '`,`, but `\|` for headers that start with `X-authentik-`', doc: What separates the items of those lists}
      maxBodyBytes: {type: size, default: 0, internal: true, doc: "Above 0, for `http` and `grpc`: the service gets the body, and a longer one is answered with 413. At most 64 MiB"}
      relayDenials: {type: boolean, default: true, doc: "The client gets the service's refusal as it is. With `false` it gets Cuttle's 401, unless the refusal is a redirect"}
      statusOnly: {type: boolean, default: false, doc: "As nginx's `auth_request`: of a 401 or 403 the client gets only the status and `WWW-Authenticate`. Any other refusal, and a failure, is 500"}
      cookiesOnErrors: {type: boolean, default: true, doc: "With `false`, the service's `Set-Cookie` is added only to a success or a redirect"}
      answerVariables: {type: boolean, default: false, doc: "Sets `$auth_status`, and `$auth_http_NAME` for each header of the service's answer"}
      cacheKey: {type: string, unset: all that the service is sent, doc: "Text with variables. Requests to one host and rule for which it is equal share a cached answer, so it must hold the credentials"}
      cacheStatuses:
        type: array
        maxItems: 64
        unset: what allows a request
        doc: The answers that are cached. The first item that fits holds, within `cache.ttl` and the answer's `Cache-Control`
        fields:
          status: {type: integer, minimum: 200, maximum: 599, unset: any, doc: The service's status}
          ttl: {type: duration, required: true, doc: How long the answer is kept}
      signInLocation: {type: string, group: signInUrl, doc: "In place of `signInUrl`, for any method: the whole `Location`, as text with variables"}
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
      exemptAddresses: {type: strings, doc: These clients are neither counted nor limited}
      status: {type: integer, minimum: 400, maximum: 599, default: 429, doc: "The status of a refusal. Only 429 comes with `X-RateLimit-*`"}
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
  connectionLimit:
    description: Answers 429 to a client with too many requests in progress.
    stage: rateLimit
    guard: true
    filter: connection_limit
    role: guardOnce
    access: none
    refuses: a client with too many requests in progress
    fields:
      max: {type: count, unset: required, doc: How many requests one client address may have in progress in each proxy}
      ipv6Prefix: {type: integer, minimum: 0, maximum: 128, default: 64, doc: IPv6 addresses with this many leading bits in common count as one}
      exemptAddresses: {type: strings, doc: These clients are neither counted nor limited}
      status: {type: integer, minimum: 400, maximum: 599, default: 429, doc: The status of a refusal}
      errorFormat: errorFormat

  # An Ingress's guards, in nginx's order. They find no principal, and run in a stage before
  # authentication, so that they neither stand in for a policy's nor yield to it. Each lists only the
  # fields that the agent acts on.
  ipRules.blocked: {stage: bodyLimit, guard: true, filter: ip_rules, internal: true}
  rateLimit.ingress: {stage: bodyLimit, guard: true, filter: rate_limit, internal: true}
  rateLimit.ingressMinute: {stage: bodyLimit, guard: true, filter: rate_limit, internal: true}
  connectionLimit.ingress: {stage: bodyLimit, guard: true, filter: connection_limit, internal: true}
  ipRules.ingress: {stage: bodyLimit, guard: true, filter: ip_rules, internal: true}
  basicAuth.ingress:
    stage: bodyLimit
    guard: true
    filter: basic_auth
    internal: true
    fields:
      htpasswdRef: {type: secretRef, becomes: htpasswdCredential}
      users: {type: array, fields: {hashRef: {type: secretRef, becomes: hashCredential}}}
  forwardAuth.ingress: {stage: bodyLimit, guard: true, filter: forward_auth, internal: true, fields: {timeout: timeout}}
