# Each item is the `defaults` of a policy that must be accepted. Between them they set every field of
# the schema, each to a value that makes a difference. schema_test.cc has the objects that they name,
# and reads the files of this folder as one, in the order of their names.
- requestId: {header: x-id, trustClient: true, response: false}
- securityHeaders: {hsts: a, csp: b, frameOptions: c, contentTypeOptions: d, xssProtection: e,
                    referrerPolicy: f, permissionsPolicy: g, overwrite: true}
- bodyLimit: {maxBytes: 1, errorFormat: text}
