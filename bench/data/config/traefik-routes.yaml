http:
  routers:
    bench: {rule: "Host(`bench.test`)", service: backend, tls: {}}
  services:
    backend:
      loadBalancer:
        servers: [{url: "http://10.9.0.1:8000"}]
tls:
  certificates: [{certFile: chain.pem, keyFile: key.pem}]
