- scripts: [{name: a, mode: request, script: "true", timeout: 1ms, continueOnError: true, maxBodyBytes: 1}]
- scripts: [{name: a, mode: authorize, scriptRef: &text {name: files, key: text}, message: Sorry, errorFormat: text}]
- extProc:
    url: https://processor.test
    caCertificateRef: *ca
    request: &mode {headers: false, body: buffered, trailers: true}
    response: *mode
    timeout: 1s
    maxBodyBytes: 1
    failOpen: true
    allowModeOverride: true
    allowAmbiguousPaths: true
- filters:
    - name: a
      id: jwt
      config: {secretCredential: key}
      credentials: [{name: key, secretRef: *secret}]
      caCertificateRef: *ca
      timeout: 1s
