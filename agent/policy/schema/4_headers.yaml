  # What edits headers once the guards have let a request pass.
  relocate:
    description: Puts a stripped path prefix back into redirects and cookies.
    stage: late
    filter: relocate
    role: editor
    access: none
    fields:
      stripPrefix: {type: string, doc: What the route removes from request paths. It is put back}
      addPrefix: {type: string, doc: What the route adds to request paths. It is removed first}
      redirects: {type: boolean, default: false, doc: "Rewrite `Location`, `Content-Location` and the URL in `Refresh`"}
      cookiePath: {type: boolean, default: false, doc: "Rewrite `Path` in each `Set-Cookie`"}
