  # Users' own code, and the filters that the agent adds by itself.
  plugins: {stage: plugins, internal: true}
  scriptRef: {stage: plugins, internal: true}
  scripts:
    description: Rhai scripts. One replaces a weaker policy's of the same name.
    stage: user
    filter: rhai
    cases:
      - {when: {mode: request}, role: guardOnce}
      - {when: {mode: response}, role: editor, access: none}
      - {when: {mode: authorize}, access: none}
      - {when: {mode: host}, role: editor}
    type: array
    maxItems: 16
    x-kubernetes-list-type: map
    x-kubernetes-list-map-keys: [name]
    fields:
      name: {type: dnsLabel, required: true, doc: "Names the script in the log. A filter's config may leave it out, and is then named for its mode"}
      mode: {type: string, enum: [request, response, authorize], required: true, doc: "A filter's config may also say `host`"}
      script: {type: string, unset: required, secret: true, doc: "The source. One that does not compile is refused, with line and column"}
      scriptRef: {type: configMapRef, becomes: script}
      timeout: {type: timeout, unset: what the request has left, doc: "Processor time for one run, from `1ms` to `1s`"}
      continueOnError: {type: boolean, default: false, doc: "For `request` and `response`: after an error, pass the message on unchanged in place of answering 500"}
      maxBodyBytes: {type: size, default: 1048576, doc: "For `request` and `response`: the largest `body`, at most 1 MiB"}
      message: {type: string, default: Denied by an authorization rule, doc: "For `authorize`: the 403's message"}
      errorFormat: {type: errorFormat, doc: "For `authorize`: with `text`, the body of a refusal is the message alone"}
  extProc:
    description: Has a service that speaks Envoy's ext_proc protocol read and edit messages.
    stage: user
    guard: true
    filter: ext_proc
    # A second run would make its edits twice.
    role: guardOnce
    cases: [{when: {endpointPicker: true}, role: editor}]
    refuses: whatever its processor refuses
    fields:
      url: {type: string, callout: true, group: url, unset: required, doc: "The processor's gRPC server, as `http://host:port` or `https://host:port`"}
      caCertificateRef: {type: caRef, group: url}
      request: {include: [processingMode], doc: What the processor is sent of a request}
      response: {include: [processingMode], doc: "The same, of a backend's response"}
      timeout: {type: timeout, default: 5s, doc: "How long each of its answers may take, from `1ms` to `10m`"}
      maxBodyBytes: {type: size, default: 1048576, doc: "The most that is held of one body, at most 64 MiB"}
      failOpen: {type: boolean, default: false, doc: "If the processor fails, pass the message on as it is, in place of answering 500 or 504"}
      allowModeOverride: {type: boolean, default: false, doc: "The processor may change `request` and `response` for one request"}
      allowAmbiguousPaths: {type: boolean, default: false, doc: "Pass on paths that a backend may read differently from the processor, in place of answering 400"}
      endpointPicker: {type: boolean, default: false, internal: true, doc: "It is an InferencePool's, and chooses the endpoint"}
  filters:
    description: Filters by id. One replaces a weaker policy's of the same name.
    stage: user
    type: array
    maxItems: 16
    x-kubernetes-list-type: map
    x-kubernetes-list-map-keys: [name]
    fields:
      name: {type: dnsLabel, required: true, doc: What other policies replace or disable it by}
      id:
        type: string
        required: true
        description: A module of --filter-dir, less ".so", or a built-in filter.
        doc: A [module](filters.md) of `--filter-dir`, or any built-in filter but `convention` and `credentials`
      config: {type: object, x-kubernetes-preserve-unknown-fields: true, doc: "Passed to it as JSON. Of a module's config, Inspect shows only the keys"}
      credentials:
        type: array
        maxItems: 64
        x-kubernetes-list-type: map
        x-kubernetes-list-map-keys: [name]
        fields:
          name: {type: string, required: true, doc: What the filter asks for the credential by}
          secretRef: {type: secretRef, required: true, doc: The credential}
      caCertificateRef: caRef
      timeout: {type: duration, default: 10s, constant: kPauseTimeout, doc: How long it may keep a request paused}

  convention.script: {stage: late, filter: rhai, internal: true}
  convention:
    stage: late
    internal: true
    filter: convention
    choosesBackend: true
    role: editor
    access: none
    cases: [{when: {previewOnly: true}, role: repeatedEditor}]
    # Its config says which namespaces are out of its reach.
    reserved: Use an OctopusRoute's convention.
    fields:
      baseDomain: {type: string, unset: required, doc: "What follows the labels of `layout`"}
      layout: {type: strings, doc: "The role of each label, from the left: `service`, `namespace` (or `tenant`), `ignore`"}
      defaultService: {type: string, doc: For when no label gives the service}
      port: {type: integer, minimum: 1, maximum: 65535, default: 80, doc: The backend's port}
      backendStrategy: {type: string, enum: [ServiceDNS, EndpointSlice], default: ServiceDNS, doc: "`ServiceDNS` resolves `SERVICE.NAMESPACE.svc`. `EndpointSlice` takes the endpoints that the agent has sent under that name"}
      stripPrefix: {type: string, doc: "The route's own rewrite. The filter applies it, before a rule's"}
      addPrefix: {type: string, doc: Likewise}
      pathMode: {type: string, enum: [strip, passthrough], default: strip, doc: "`passthrough` turns off every rewrite"}
      routeRules:
        type: array
        fields:
          pathPrefix: {type: string, required: true, doc: "The first rule whose prefix starts the original path, in whole segments, applies"}
          stripPrefix: {type: boolean, default: false, doc: "Whether to remove `pathPrefix`"}
          addPrefix: {type: string, doc: Goes before the path}
          serviceOverride: {type: string, doc: Replaces the service}
          portOverride: {type: integer, minimum: 1, maximum: 65535, doc: Replaces the port}
      systemNamespaces: {type: strings, doc: "Namespaces that are out of reach, besides `kube-*` and `cuttle-system`"}
      allowedSystemNamespaces: {type: strings, doc: Exceptions to those}
      allowedServices: {type: strings, unset: all, doc: "The only Services in reach, each as `NAMESPACE/NAME` or `NAMESPACE/*`"}
      deniedServices: {type: strings, doc: "Services that are out of reach, in the same form"}
      previewOnly: {type: boolean, default: false, doc: "Only tells later guards the rewritten path, and needs no `baseDomain`"}
  convention.preview: {stage: bodyLimit, filter: convention, internal: true}
  credentials:
    stage: late
    internal: true
    filter: credentials
    role: repeatedEditor
    # It would give a route's filters the credentials that are withheld from them.
    reserved: Set forwardCredentials where the credentials are checked.
    fields: {restore: boolean, headers: strings, cookies: strings, queryParameters: strings}
