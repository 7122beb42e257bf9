  # The settings of a rule and of its backends.
  timeouts:
    stage: rule
    fields:
      request: {type: duration, unset: none, doc: From the request's head to the response's end}
      backendRequest: {type: duration, to: attempt, unset: none, doc: "The same, for each attempt"}
      responseHead: {type: duration, unset: none, doc: "For each attempt, from the end of the request to the head of the response"}
      idle: {type: duration, default: 5m, constant: kIdleTimeout, doc: With no byte moving either way}
      send: {type: duration, unset: "`idle`", doc: With the backend taking none of the request's body that waits for it}
  retry:
    description: Repeats idempotent requests that fail or get one of these codes.
    stage: rule
    fields:
      attempts: {type: integer, minimum: 0, maximum: 100, default: 2, doc: Beyond the first. Without `anyMethod` only idempotent requests are repeated}
      codes: {type: array, items: {type: integer, minimum: 400, maximum: 599}, to: statuses, unset: none, doc: "Statuses to retry, besides failed connections and timeouts"}
      backoff: {type: duration, default: 25ms, constant: kRetryBackoff, doc: The least wait}
      within: {type: duration, unset: no limit, doc: No retry starts later than this after the first attempt}
      anyMethod: {type: boolean, default: false, doc: "A request is repeated whatever its method, so a backend may act on it twice"}
      skipErrors: {type: boolean, default: false, doc: "Failed connections and bad responses are not repeated, not even on another endpoint"}
      skipTimeouts: {type: boolean, default: false, doc: Nor are attempts that time out}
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
      expires: {type: duration, unset: none, doc: Gives it an Expires this much later}
      omitNoneForOldBrowsers: {type: boolean, default: false, doc: "`SameSite=None` is left out for Chrome 51 to 66, and for Safari on iOS 12 and macOS 10.14"}
      rebalance: {type: boolean, default: false, doc: New endpoints take over their share of the sessions that exist}
      keepAfterFailure: {type: boolean, default: false, doc: The cookie stays as it is when another endpoint answers a retry}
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
        derives: [header, cookie, query, variable]
        unset: the path
        doc: What `consistentHash` hashes. It makes that algorithm the default
        fields:
          from: {type: string, enum: [header, cookie, query, variable], required: true, doc: "Where the key is. A `variable` is one that a filter has set"}
          name: {type: string, minLength: 1, maxLength: 256, required: true, doc: Its name there}
      subsetSize: {type: count, unset: "1", doc: "A key hashes to a group of this many endpoints, which take its requests at random"}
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
      http2: {type: boolean, derives: [protocol], default: false, doc: "HTTP/2, whatever the port's `appProtocol`"}
      http10: {type: boolean, derives: [protocol], default: false, doc: "HTTP/1.0 in place of 1.1, with a connection for each request. Not for upgrades and bodies of unknown length"}
      connectionHeader: {type: string, enum: [close, keep-alive], unset: none, doc: The Connection header of HTTP/1 requests that ask for no upgrade}
  backendTls:
    description: Speaks TLS to the backends of HTTP and gRPC routes. A BackendTLSPolicy comes first.
    stage: cluster
    to: ""
    fields:
      verification: {type: string, enum: [system, none], required: true, group: "", derives: [tls], doc: "`system` checks the certificate against the system's CAs and `hostname`. `none` accepts any. For other CAs, use a BackendTLSPolicy"}
      hostname: {type: dnsName, label: string, group: "", derives: [tls], unset: no SNI, doc: "Sent as SNI. `system` needs it"}
