static_resources:
  listeners:
    - address: {socket_address: {address: 127.0.0.1, port_value: 8080}}
      additional_addresses:
        - address: {socket_address: {address: 127.0.0.1, port_value: 8081}}
      filter_chains:
        - filters:
            - name: http
              typed_config:
                "@type": type.googleapis.com/envoy.extensions.filters.network.http_connection_manager.v3.HttpConnectionManager
                stat_prefix: bench
                route_config:
                  virtual_hosts:
                    - name: bench
                      domains: ["*"]
                      routes:
                        {{- range .Services}}
                        - route: {cluster: {{.Name}}}
                          match:
                            prefix: /{{.Name}}
                            {{- if .Regex}}
                            headers: [{name: x-text, string_match: {safe_regex: {regex: '{{.Regex}}'}}}]
                            {{- end}}
                        {{- end}}
                http_filters:
                  {{- if .Faulty.Encoding}}
                  - name: compressor
                    typed_config:
                      "@type": type.googleapis.com/envoy.extensions.filters.http.compressor.v3.Compressor
                      compressor_library:
                        name: library
                        typed_config:
                          {{- if eq .Faulty.Encoding "br"}}
                          "@type": type.googleapis.com/envoy.extensions.compression.brotli.compressor.v3.Brotli
                          {{- else}}
                          "@type": type.googleapis.com/envoy.extensions.compression.gzip.compressor.v3.Gzip
                          {{- end}}
                  {{- end}}
                  - name: router
                    typed_config:
                      "@type": type.googleapis.com/envoy.extensions.filters.http.router.v3.Router
  clusters:
    {{- range $service := .Services}}
    - name: {{.Name}}
      {{- if .HTTP2}}
      typed_extension_protocol_options:
        envoy.extensions.upstreams.http.v3.HttpProtocolOptions:
          "@type": type.googleapis.com/envoy.extensions.upstreams.http.v3.HttpProtocolOptions
          explicit_http_config: {http2_protocol_options: {}}
      {{- end}}
      load_assignment:
        cluster_name: {{.Name}}
        endpoints:
          - lb_endpoints:
              {{- range .IPs}}
              - endpoint: {address: {socket_address: {address: {{.}}, port_value: {{$service.Port}}}}}
              {{- end}}
    {{- end}}
