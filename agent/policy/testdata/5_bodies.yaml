- errorPages:
    reply: &page {status: 503, body: Sorry, contentType: text/html, headers: {retry-after: "1"}}
    pages: [{<<: *page, statuses: [404], causes: [backend]}]
- errorPages: {reply: {bodyRef: *text}, pages: [{statuses: [404], bodyRef: *text}]}
- errorPages:
    service: {name: web, namespace: default, port: 80, statuses: [404], causes: [backend], path: /a, headers: {x-a: b}, timeout: 1s}
- compression: {algorithms: [gzip], level: 1, minBytes: 1, types: [text/html]}
