# Every setting of a policy, and every key of a built-in filter. The files of this folder are read as
# one, in the order of their names. After an edit, run deploy/manifests/generate, which rewrites the
# CRD, the proxy's defaults and the manual's tables.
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
  condition:
    fields:
      value: {type: string, required: true, doc: "Text with variables. Alone, it holds unless it is empty or `0`"}
      equals: {type: string, secret: true, doc: "It holds if `value` is this text with variables"}
      matches: {type: string, secret: true, doc: "It holds if this RE2 expression is found in `value`. That sets `$1` to `$9`, and a variable for each named group"}
      negate: {type: boolean, default: false, doc: It holds in the other case}
  conditions: {type: array, maxItems: 16, include: [condition], label: "[conditions](#conditions)"}
  assignment:
    fields:
      name: {type: string, required: true, doc: "The variable, without its `$`. Of the built-in ones, only a step can set one: `args`"}
      value: {type: string, secret: true, unset: empty, doc: Text with variables}
  step:
    fields:
      when: {type: conditions, doc: "The step is skipped unless all hold, tried in order"}
      set: {include: [assignment], doc: "Gives the variable `name` the `value`"}
      rewrite:
        fields:
          regex: {type: string, required: true, doc: "An RE2 expression. The step is skipped unless it is found in `$uri`"}
          to: {type: string, required: true, doc: "Replaces the whole path, with variables. The old query follows any that it has, unless it ends in `?`. With `http://`, `https://` or `$scheme` at its start, it redirects"}
          flag: {type: string, enum: [none, last, break, redirect, permanent], default: none, doc: "`none` goes on, and `last` ends the list: the request is then routed again. `break` ends the list and keeps the rule. The others answer 302 and 301"}
      stop: {type: boolean, default: false, doc: "Ends the list and keeps the rule, as `break` does"}
      respond:
        fields:
          status: {type: integer, minimum: 200, maximum: 599, required: true, doc: "`444` with no `text` closes the connection, or resets the stream, without an answer"}
          text: {type: string, secret: true, unset: empty, doc: "The body, with variables"}
          location: {type: string, doc: "The `Location`, with variables"}
  steps:
    type: array
    maxItems: 256
    include: [step, block]
    label: "[steps](#steps)"
  block:
    fields:
      then: {type: array, maxItems: 256, include: [step], label: steps, doc: "Steps that share this one's `when`. They have no `then` of their own"}
  headerEdit:
    fields:
      name: {type: string, required: true, doc: "The header. To remove or hide, a name that ends in `*` is a prefix"}
      action: {type: string, enum: [set, add, remove, hide], default: set, doc: "`hide` is for responses: it removes the header from a backend's only"}
      value: {type: string, secret: true, unset: empty, doc: "Text with variables. If it comes out empty, `set` removes the header and `add` does nothing"}
      when: {type: conditions, doc: The edit is skipped unless all hold}
  replacement:
    fields:
      from: {type: string, doc: "Text with variables: the start of a URL or a path, or a whole domain. Only that is replaced"}
      regex: {type: string, doc: "In place of `from`, an RE2 expression. If it is found, the whole value is replaced"}
      to: {type: string, required: true, doc: Text with variables}

settings:
