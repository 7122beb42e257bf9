  # What edits a request before its guards see it.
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
