  # It comes first, so that nothing acts for a client that it refuses, and all can read its variables.
  clientCertificate:
    description: Checks the client's certificate after the handshake, and describes it to the backend.
    stage: early
    guard: true
    filter: client_certificate
    role: guardOnce
    access: none
    cases: [{when: {errorPage: "*"}, access: discloses}]
    refuses: 400 without a trusted client certificate
    fields:
      caCertificates: {type: string, unset: required, group: caCertificates, doc: "PEM. The client's certificate must lead to one of these, and be fit for a TLS client. Their [CRLs](../guides/tls.md#revocation) may follow them"}
      caCertificateRef: {type: caRef, becomes: caCertificates, group: caCertificates, unset: "", doc: ""}
      mode: {type: string, enum: [required, optional, anyIssuer], default: required, doc: "`optional` also passes a client without a certificate. `anyIssuer` also passes one from an unknown CA, for the backend to judge"}
      maxIntermediates: {type: integer, minimum: 0, maximum: 8, default: 8, doc: How many CAs may stand between the certificate and a trusted one}
      subjectRegex: {type: string, unset: any, doc: "An RE2 expression. Unless it is found in the subject, as RFC 2253 spells that, the answer is 403"}
      plainHttp: {type: string, enum: [refuse, redirect, allow], default: refuse, doc: "What becomes of a request without TLS in the mode `required`. `redirect` answers 308 to HTTPS"}
      errorPage: {type: string, doc: "Text with variables. A redirect to this URL takes the place of the 400"}
      forwardCertificate: {type: boolean, default: false, doc: "The backend gets the certificate as URL-encoded PEM, in `ssl-client-cert`"}
      errorFormat: errorFormat
  clientCertificate.ingress:
    stage: early
    guard: true
    filter: client_certificate
    internal: true
    fields: {caCertificateRef: {type: caRef, becomes: caCertificates}}
