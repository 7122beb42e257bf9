  # What replaces or encodes a response's body.
  errorPages:
    description: Gives a fixed reply, or replaces the bodies of errors.
    stage: late
    filter: error_pages
    role: editor
    access: none
    fields:
      reply: {include: [page], doc: "Answers every request, so the rule needs no backend"}
      pages:
        type: array
        include: [page]
        doc: The first page that fits a response replaces its body
        fields:
          statuses: {type: array, items: {x-kubernetes-int-or-string: true}, doc: 'It fits any of these: `404`, `"404"` or `"500-599"`'}
          causes: {type: strings, doc: "It fits any of these: `backend` for a backend's response, `gateway` for every other, `filter_reply` for a filter's, `route_reply` for a redirect or preflight of the route, or [a cause of an error](proxy.md) such as `no_endpoint`"}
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
      types: {type: strings, unset: see below, doc: "Media types: `text/html`, `text/*` or `*+json`"}
