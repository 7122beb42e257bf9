- timeouts: {request: 4s, backendRequest: 3s, responseHead: 2s, idle: 1s, send: 1s}
- retry: {attempts: 1, codes: [503], backoff: 1s, within: 1s, anyMethod: true, skipErrors: true, skipTimeouts: true}
- cookieAffinity: {name: a, path: /a, domain: a.test, maxAge: 1h, sameSite: Strict, secure: always, httpOnly: false}
- cookieAffinity: {partitioned: true, expires: 1h, omitNoneForOldBrowsers: true, rebalance: true, keepAfterFailure: true}
- cors: {allowOrigins: ["https://a.test"], allowMethods: [PUT], allowHeaders: [x-a], exposeHeaders: [x-b],
         allowCredentials: true, maxAge: 1}
- rewrite: {pattern: ^/a, substitution: /b}
- balancing: {algorithm: random}
- balancing: {hashKey: {from: cookie, name: session}, subsetSize: 2}
- healthCheck: {protocol: grpc, path: /well, host: a.test, service: web, interval: 1s, timeout: 1s,
                healthyThreshold: 1, unhealthyThreshold: 1}
- ejection: {enabled: false, serverErrors: true, consecutiveFailures: 1, duration: 1s}
- circuitBreaker: {maxRequests: 1, failurePercent: 50, minRequests: 1, openDuration: 1s, perEndpoint: true}
- backendConnection: {timeout: 1s, proxyProtocol: v2, http10: true, connectionHeader: close}
- backendConnection: {http2: true}
- backendTls: {verification: none, hostname: a.test}
