  # The settings of a listener.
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
