global: {checkNewVersion: false, sendAnonymousUsage: false}
entryPoints:
  https:
    address: 127.0.0.1:8901
    http3: {}
providers:
  file: {filename: traefik-routes.yaml, watch: false}
