# As Envoy's own advice on benchmarks has it: no statistics, and no request ids.
stats_config: {stats_matcher: {reject_all: true}}

static_resources:
  listeners:
    - name: https
      address: {socket_address: {address: 127.0.0.1, port_value: 8801}}
      filter_chains:
        - transport_socket:
            name: envoy.transport_sockets.tls
            typed_config:
              "@type": type.googleapis.com/envoy.extensions.transport_sockets.tls.v3.DownstreamTlsContext
              common_tls_context: &tls
                tls_certificates:
                  - {certificate_chain: {filename: chain.pem}, private_key: {filename: key.pem}}
          filters:
            - name: http
              typed_config:
                "@type": type.googleapis.com/envoy.extensions.filters.network.http_connection_manager.v3.HttpConnectionManager
                stat_prefix: https
                generate_request_id: false
                route_config: &routes
                  virtual_hosts:
                    - name: bench
                      domains: [bench.test]
                      routes: [{match: {prefix: /}, route: {cluster: backend}}]
                      # Envoy sets X-Forwarded-Proto by itself. Its own X-Forwarded-For never names loopback.
                      request_headers_to_add:
                        - header: {key: x-forwarded-for, value: "%DOWNSTREAM_REMOTE_ADDRESS_WITHOUT_PORT%"}
                        - header: {key: x-forwarded-host, value: "%REQ(:AUTHORITY)%"}
                http_filters: &router
                  - name: router
                    typed_config:
                      "@type": type.googleapis.com/envoy.extensions.filters.http.router.v3.Router
                      dynamic_stats: false
                      suppress_envoy_headers: true

    - name: http3
      address: {socket_address: {protocol: UDP, address: 127.0.0.1, port_value: 8801}}
      udp_listener_config:
        quic_options: {}
        downstream_socket_config: {prefer_gro: true}
      filter_chains:
        - transport_socket:
            name: envoy.transport_sockets.quic
            typed_config:
              "@type": type.googleapis.com/envoy.extensions.transport_sockets.quic.v3.QuicDownstreamTransport
              downstream_tls_context: {common_tls_context: *tls}
          filters:
            - name: http
              typed_config:
                "@type": type.googleapis.com/envoy.extensions.filters.network.http_connection_manager.v3.HttpConnectionManager
                stat_prefix: http3
                codec_type: HTTP3
                generate_request_id: false
                route_config: *routes
                http_filters: *router

  clusters:
    - name: backend
      load_assignment:
        cluster_name: backend
        endpoints:
          - lb_endpoints:
              - endpoint: {address: {socket_address: {address: 10.9.0.1, port_value: 8000}}}
