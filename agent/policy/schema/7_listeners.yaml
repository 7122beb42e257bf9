  # The settings of a listener.
  clients:
    description: Whom a listener believes, and how patient it is.
    stage: listener
    fields:
      trustedProxies: {type: strings, to: forwardedHeadersFrom, group: trustedProxies, perListener: true, unset: none, description: CIDRs whose X-Forwarded-* and Forwarded headers are believed., doc: "Addresses or CIDRs whose `X-Forwarded-*` and `Forwarded` are believed"}
      # Without the group, a listener's policy could have its Gateway's proxies believed about a
      # header that they pass on from anyone.
      clientAddressHeader: {type: string, maxLength: 256, pattern: "^[-_A-Za-z0-9]+$", group: trustedProxies, perListener: true, unset: "`X-Forwarded-For`", doc: "The header in which those name the client, such as `CF-Connecting-IP`. It is taken only from the policy that has `trustedProxies`"}
      copyForwardedHeaders: {type: boolean, perListener: true, default: false, doc: "Passes on what any peer sent as `X-Original-Forwarded-For` and `X-Original-Forwarded-Host`"}
      dropUnusualHeaders: {type: boolean, perListener: true, default: false, doc: "Removes request headers whose names have anything but letters, digits and `-`"}
      allowUnderscores: {type: boolean, perListener: true, default: false, doc: "With `dropUnusualHeaders`, keeps names that have `_`"}
      proxyProtocolFrom: {type: strings, unset: none, description: CIDRs whose connections must open with a PROXY header., doc: Addresses or CIDRs whose connections must open with a PROXY header. Others are served as they are}
      headTimeout: {type: duration, default: 10s, constant: kHeadTimeout, doc: To send a request's head or finish a handshake}
      idleTimeout: {type: duration, unset: "`75s`; UDP `60s`", doc: For a connection with no request}
      rejectEncodedSlashes: {type: boolean, perListener: true, default: false, doc: "Answer 400 to a path with `%2F` or `%5C`"}
      maxUdpSessions: {type: integer, minimum: 1, maximum: 65536, default: 4096, constant: kMaxUdpSessions, doc: For each worker}
      http3: {type: boolean, perListener: true, default: false, doc: "An HTTPS listener also serves [HTTP/3](../guides/http3.md), on the same port of UDP"}
