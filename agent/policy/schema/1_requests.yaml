  # What edits a request before its guards see it.
  requestId:
    description: Gives each request an id.
    stage: early
    filter: request_id
    role: editor
    access: none
    cases: [{when: {trustClient: true}, access: discloses}]
    fields:
      header: {type: string, default: X-Request-Id, doc: Carries the id to the backend}
      format: {type: string, enum: [uuid, hex], default: uuid, doc: "A new id is a random UUID, or 32 random hex digits"}
      trustClient: {type: boolean, default: false, doc: "Keep an id that the request came with, if it is 1 to 128 letters, digits and `-_.:=+/@`"}
      anyClientId: {type: boolean, default: false, doc: "With `trustClient`, keep any id that is not empty"}
      response: {type: boolean, default: true, doc: Also set the header on the response}
  requestId.ingress: {stage: early, filter: request_id, internal: true}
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
  transform:
    description: Rewrites, redirects or answers a request, by steps with variables.
    stage: early
    guard: true
    filter: transform
    cases: [{when: {guard: false}, role: editor}]
    refuses: what its steps answer
    fields:
      firstSteps: {type: steps, doc: "Run once for a request, even if it is routed again, as those of nginx's `server`. If they rewrite the path, with any flag, it is routed again at once"}
      steps: {type: steps, doc: "Run each time that a request is routed to the rule, as those of nginx's `location`"}
      lastSteps: {type: steps, doc: "Run after `steps`, also after a `break` or `stop`, unless the request is answered or routed again"}
      redirectBase: {type: string, unset: none, doc: "Goes before a `Location` that starts with `/`, such as `$scheme://$host`"}
      contentType: {type: string, default: text/plain; charset=utf-8, doc: "The media type of a `respond.text`"}
      guard: {type: boolean, default: true, doc: "`false` says that the steps keep nobody out, so other spellings of the rule's paths need not be refused. No step may then answer 400 or above"}
  transform.ingress: {stage: early, filter: transform, internal: true}
  bodyLimit:
    description: Answers 413 to a longer request body.
    stage: bodyLimit
    filter: body_limit
    role: editor
    access: none
    refuses: 413 to a body over its limit
    fields:
      maxBytes: {type: size, unset: "required, unless `bufferBytes` is set", doc: "The longest request body. `0` allows none"}
      bufferBytes: {type: size, default: 0, doc: "A body of unknown length is held up to this size, at most 64 MiB, so that the backend gets a `Content-Length`. A longer one is streamed, as is gRPC, and any while memory is short"}
      errorFormat: errorFormat
  bodyLimit.ingress: {stage: bodyLimit, filter: body_limit, internal: true}
