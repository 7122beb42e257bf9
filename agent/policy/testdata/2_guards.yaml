- ipRules: {allow: [10.0.0.0/8], deny: [10.0.0.1], errorFormat: text}
- ipRules: {rules: [{action: deny, addresses: [10.0.0.1], methods: [GET, PUT], exceptMethods: [PUT]}]}
- clientCertificate: {caCertificateRef: {name: files}, mode: optional, maxIntermediates: 1, subjectRegex: ^CN=a, plainHttp: redirect,
                      errorPage: "https://help.test", forwardCertificate: true, errorFormat: text}
- clientCertificate: {caCertificates: ${a.crt}}
- connectionLimit: {max: 1, ipv6Prefix: 48, exemptAddresses: [10.0.0.1], status: 503, errorFormat: text}
- bandwidthLimit: {bytesPerSecond: 1024, afterBytes: 1, maxDelay: 1s}
- mtls:
    <<: &authenticator
      provider: staff
      mode: optional
      skipPaths: [/open]
      identityHeaders: {principal: x-who, roles: x-roles, scopes: x-scopes}
      claimHeaders: {x-email: email}
      errorFormat: text
      cache: {ttl: 1s, maxEntries: 16}
      caCertificateRef: &ca {name: files}
    identity: dnsName
    roles: {"*": [guest]}
- mtls: {caCertificates: ${a.crt}}
- jwt:
    <<: [*authenticator, &bearer {
      token: {header: x-token, prefix: "Token ", cookie: token, queryParameter: token},
      claims: {subject: a, name: b, roles: c, scopes: d},
      audiences: [shop], requiredScopes: [read], forwardCredentials: false}]
    issuer: https://login.test
    discovery: true
    jwksTokenRef: &secret {name: secrets, key: long}
    algorithms: [ES256]
    types: [JWT]
    leeway: 1s
    refresh: {interval: 1m, minInterval: 1s, maxStale: 1h, timeout: 1s}
- jwt: {secretRef: *secret}
- jwt: {publicKey: ${a.crt}}
- jwt: {publicKeyRef: {name: files, key: ca.crt}}
- jwt: {jwks: '{"keys": [{"kty": "OKP", "crv": "Ed25519", "x": "11qYAYKxCrfVS_7TyWQHOg7hcvPapiMlrwIaaPcHURo"}]}'}
- jwt: {jwksRef: {name: files, key: jwks}}
- jwt: {jwksUrl: "https://login.test/keys"}
- apiKey:
    <<: *authenticator
    forwardCredentials: false
    header: x-key
    queryParameter: key
    keys: [{name: ci, keyRef: *secret, roles: [a], scopes: [b], requestsPerMinute: 1}]
    validator: {url: "https://keys.test", timeout: 1s}
- basicAuth:
    <<: *authenticator
    forwardCredentials: false
    htpasswdRef: {name: secrets, key: htpasswd}
    realm: Shop
    roles: {ada: [admin]}
- basicAuth: {users: [{name: ada, hashRef: {name: secrets, key: hash}}], legacyHashes: true}
- introspection:
    <<: [*authenticator, *bearer]
    url: "http://login.{namespace}.svc/introspect"
    clientId: gateway
    clientSecretRef: *secret
    timeout: 1s
    tenant: {baseDomain: shop.test, layout: [namespace], namespaces: [default], excludedNamespaces: [other]}
- forwardAuth:
    <<: *authenticator
    forwardCredentials: false
    url: https://auth.test/check
    requestHeaders: [cookie]
    responseHeaders: [x-team]
    principalFrom: {subject: x-a, roles: x-b, scopes: x-c, separator: ;}
    relayDenials: false
    signInUrl: /login
    timeout: 1s
    sessionCookies: [session]
- forwardAuth:
    url: https://auth.test
    target: /check$request_uri
    method: POST
    setHeaders: [{name: x-host, value: $host}]
    statusOnly: true
    cookiesOnErrors: false
    answerVariables: true
    cacheKey: $http_cookie
    cacheStatuses: [{status: 200, ttl: 1s}]
    signInLocation: /login?rd=$escaped_request_uri
- {authentication: {require: any}, jwt: {secretRef: *secret}, mtls: {caCertificateRef: *ca}}
- authorization:
    roles: [a]
    scopes: [b]
    rules: [{action: deny, name: c, methods: [GET], paths: [/d], principals: [e], roles: [f], scopes: [g], claims: {h: [i]}}]
    defaultAction: allow
    opa: &service
      url: https://policy.test/allow
      tokenRef: *secret
      requestHeaders: [accept]
      timeout: 1s
      cache: {ttl: 1s, maxEntries: 16}
      failOpen: true
    route: {upstream: web, metadata: {tier: gold}}
    caCertificateRef: *ca
    errorFormat: text
- authorization: {allowAnonymous: true, authzen: {<<: *service, subjectType: robot, resourceType: page}}
- rateLimit: {requests: 1, window: 1s, algorithm: tokenBucket, burst: 2, by: [header, clientAddress, principal], header: x-team,
              ipv4Prefix: 24, ipv6Prefix: 48, principals: [ada], exemptAddresses: [10.0.0.1], status: 503, maxKeys: 16, errorFormat: text}
- rateLimit:
    requests: 1
    window: 1s
    scope: global
    store: {address: "store.test:6379", username: ada, passwordRef: *secret, database: 1, timeout: 1s, failOpen: true}
