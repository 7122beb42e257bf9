  # What replaces or encodes a response's body.
  errorPages:
    description: Gives a fixed reply, or replaces the bodies of errors with pages of its own or from a Service.
    stage: late
    filter: error_pages
    role: editor
    access: none
    cases:
      - {when: {service: "*"}, access: discloses}
    fields:
      reply: {include: [page], doc: "Answers every request, so the rule needs no backend"}
      pages:
        type: array
        include: [page]
        doc: The first page that fits a response replaces its body
        fields:
          statuses: {type: array, items: {x-kubernetes-int-or-string: true}, doc: 'It fits any of these: `404`, `"404"` or `"500-599"`'}
          causes: {type: strings, doc: "It fits any of these: `backend` for a backend's response, `gateway` for every other, `filter_reply` for a filter's, `route_reply` for a redirect or preflight of the route, or [a cause of an error](proxy.md) such as `no_endpoint`"}
      service:
        description: A Service that makes the page for a response that none of `pages` fits. Elsewhere it needs a ReferenceGrant.
        doc: "A Service that is asked for the page of a response that none of `pages` fits. Its status, headers and body reach the client"
        fields:
          name: {type: dnsName, label: string, required: true, doc: Its name}
          namespace: {type: dnsLabel, label: string, unset: the policy's, doc: Another needs a ReferenceGrant}
          port: {type: integer, minimum: 1, maximum: 65535, required: true, doc: "Its port, which must speak HTTP/1.1"}
          statuses: {type: array, items: {x-kubernetes-int-or-string: true}, doc: As for a page}
          causes: {type: strings, doc: As for a page}
          path: {type: string, default: /, doc: What it is asked for}
          headers: {type: stringMap, secret: true, doc: More headers to send it}
          timeout: {type: timeout, default: 5s, doc: "After this long, or if it fails, the response stays as it is"}
  errorPages.ingress: {stage: late, filter: error_pages, internal: true}
  compression:
    description: Compresses responses.
    stage: late
    filter: compression
    role: editor
    access: none
    fields:
      algorithms: {type: array, items: {type: string, enum: [br, zstd, gzip]}, default: [br, zstd, gzip], doc: "The one with the client's highest q-value is used; among equals, the first here"}
      level: {type: integer, minimum: 1, maximum: 9, default: 6, doc: "On each algorithm's own scale, where 1 is the fastest"}
      minBytes: {type: size, default: 1024, doc: "A response with a shorter `Content-Length` stays as it is"}
      types: {type: strings, unset: see below, doc: "Media types: `text/html`, `text/*`, `*+json` or `*`"}
  # nginx has a level, a least size and types for each coding. The first filter that acts wins.
  compression.ingressBrotli: {stage: late, filter: compression, internal: true}
  compression.ingress: {stage: late, filter: compression, internal: true}
