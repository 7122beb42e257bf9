# Each item is the `defaults` of a policy that must be accepted. Between them they set every field of
# the schema, each to a value that makes a difference. schema_test.cc has the objects that they name,
# and reads the files of this folder as one, in the order of their names.
- requestId: {header: x-id, format: hex, trustClient: true, anyClientId: true, response: false}
- securityHeaders: {hsts: a, csp: b, frameOptions: c, contentTypeOptions: d, xssProtection: e,
                    referrerPolicy: f, permissionsPolicy: g, overwrite: true}
- transform: {redirectBase: "https://$host", contentType: text/html, guard: false}
- transform:
    steps: &assign [{when: [{value: $host, equals: a, negate: true}], set: {name: a, value: b}}]
    firstSteps: *assign
    lastSteps: *assign
- transform:
    steps: &rewrite [{when: [{value: $host, matches: a}], rewrite: {regex: a, to: /b, flag: last}}]
    firstSteps: *rewrite
    lastSteps: *rewrite
- transform:
    steps: &stop [{stop: true}]
    firstSteps: *stop
    lastSteps: *stop
- transform:
    steps: &respond [{respond: {status: 302, text: a, location: /b}}]
    firstSteps: *respond
    lastSteps: *respond
- transform: {steps: [{then: *assign}], firstSteps: [{then: *assign}], lastSteps: [{then: *assign}]}
- transform: {steps: [{then: *rewrite}], firstSteps: [{then: *rewrite}], lastSteps: [{then: *rewrite}]}
- transform: {steps: [{then: *stop}], firstSteps: [{then: *stop}], lastSteps: [{then: *stop}]}
- transform: {steps: [{then: *respond}], firstSteps: [{then: *respond}], lastSteps: [{then: *respond}]}
- bodyLimit: {maxBytes: 1, bufferBytes: 1, errorFormat: text}
