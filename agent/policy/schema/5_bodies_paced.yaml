  # It follows compression, and so counts the bytes that the client gets.
  bandwidthLimit:
    description: Paces the body of each response.
    stage: late
    filter: bandwidth_limit
    role: editor
    access: none
    fields:
      bytesPerSecond: {type: size, minimum: 1, unset: required, doc: The rate of one response}
      afterBytes: {type: size, default: 0, doc: So many bytes at its start are not counted}
      maxDelay: {type: timeout, default: 5s, doc: "The longest that one piece of the body is held, at most `60s`"}
  bandwidthLimit.ingress: {stage: late, filter: bandwidth_limit, internal: true, fields: {maxDelay: timeout}}
