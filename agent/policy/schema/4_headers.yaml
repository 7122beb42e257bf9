  # What edits headers once the guards have let a request pass.
  relocate:
    description: Rewrites the URLs, paths and domains in a backend's redirects and cookies.
    stage: late
    filter: relocate
    role: editor
    access: none
    cases:
    - {when: {replaceRedirects: "*"}, access: discloses}
    - {when: {replaceCookieDomains: "*"}, access: discloses}
    - {when: {replaceCookiePaths: "*"}, access: discloses}
    fields:
      stripPrefix: {type: string, doc: What the route removes from request paths. It is put back}
      addPrefix: {type: string, doc: What the route adds to request paths. It is removed first}
      redirects: {type: boolean, default: false, doc: "Rewrite `Location`, `Content-Location` and the URL in `Refresh`"}
      cookiePath: {type: boolean, default: false, doc: "Rewrite `Path` in each `Set-Cookie`"}
      replaceRedirects: {type: array, maxItems: 64, include: [replacement], label: replacements, doc: "For `Location` and the URL in `Refresh`. The first that fits applies"}
      replaceCookieDomains: {type: array, maxItems: 64, include: [replacement], label: replacements, doc: "For `Domain` in each `Set-Cookie`. Case and a leading dot are ignored"}
      replaceCookiePaths: {type: array, maxItems: 64, include: [replacement], label: replacements, doc: "For `Path` in each `Set-Cookie`"}
      redirectBase: {type: string, unset: none, doc: "Goes before a replaced `Location` that starts with `/`, such as `$scheme://$host`"}
  relocate.ingress: {stage: late, filter: relocate, internal: true}
  headers:
    description: Sets, adds and removes headers, with variables.
    stage: late
    filter: headers
    role: editor
    fields:
      variables: {type: array, maxItems: 256, include: [assignment], label: assignments, doc: "Set in order, before the edits"}
      request: {type: array, maxItems: 256, include: [headerEdit], label: edits, doc: "For the backend. `Host` can be set too"}
      response:
        type: array
        maxItems: 256
        include: [headerEdit]
        label: edits
        doc: For every response, also one that a filter or Cuttle itself gives
        fields:
          statuses: {type: array, items: {type: integer, minimum: 100, maximum: 599}, unset: all, doc: Only responses with one of these}
          contentTypes: {type: strings, unset: all, doc: "Only responses with one of these media types, such as `text/html`"}
          secondsFromNow: {type: integer, format: int64, label: integer, doc: "In place of `value`: the HTTP date that is this far ahead, as for `Expires`"}
  headers.ingress: {stage: late, filter: headers, internal: true}
