package main

// A row of the table: one kind of work, and what Cuttle's figure is held against.
type row struct {
	name, work string
	// Cuttle's figure may be this many times that of the best of the rivals.
	ratio float64
	// Or, where there is no ratio, this much.
	ceiling float64
	cuttle  proxy
	rivals  []proxy
	// Measured in the same rounds, for scale.
	floors []proxy

	listener listener
	// Proves that a proxy does all of the work. It is tried until the proxy is up.
	check func(address string) error
	// Moves one large body, in a row that has them.
	transfer func(address string) error
	// The figure is CPU time for each request of this load,
	load *load
	// or else what this gives, in this unit.
	gauge func(running []*instance) gauge
	unit  string
}

var (
	peers  = []proxy{nginx, haproxy}
	floors = []proxy{floor("epoll", 8400), floor("io_uring", 8500)}

	small    = wrk(64, "summary.lua", "http://ADDRESS/")
	download = wrk(8, "summary.lua", "http://ADDRESS/large")
)

var rows = []row{
	{name: "http1", work: "HTTP/1.1 keep-alive", ratio: 0.92, cuttle: cuttle, rivals: peers, floors: floors,
		listener: httpListener, check: checkHTTP1, load: small},
	{name: "latency", work: "HTTP/1.1, p99 at half load", ratio: 1, cuttle: cuttle, rivals: peers,
		listener: httpListener, check: checkHTTP1, gauge: latencyAtHalfLoad, unit: "µs"},
	{name: "http2", work: "HTTP/2 in, HTTP/1.1 out", ratio: 0.80, cuttle: cuttle, rivals: peers,
		listener: http2Listener, check: checkHTTP2, load: h2load("/")},
	{name: "http3-traefik", work: "HTTP/3 in, against Traefik", ratio: 0.50, cuttle: cuttleWithHTTP3, rivals: []proxy{traefik},
		listener: httpsListener, check: checkHTTP3, load: http3Requests()},
	{name: "http3-envoy", work: "HTTP/3 in, against Envoy", ratio: 1, cuttle: cuttleWithHTTP3, rivals: []proxy{envoy},
		listener: httpsListener, check: checkHTTP3, load: http3Requests()},
	{name: "grpc", work: "Unary gRPC", ratio: 0.80, cuttle: cuttle, rivals: peers,
		listener: http2Listener, check: checkGRPC, load: unaryCalls()},
	{name: "tls", work: "TLS keep-alive", ratio: 0.95, cuttle: cuttle, rivals: peers,
		listener: httpsListener, check: checkTLS, load: wrk(64, "summary.lua", "https://ADDRESS/")},
	{name: "connections", work: "New connections", ratio: 0.95, cuttle: cuttle, rivals: peers,
		listener: httpListener, check: checkHTTP1, load: wrk(64, "summary.lua", "http://ADDRESS/", "--header", "Connection: close")},
	{name: "full", work: "Full handshakes", ratio: 0.80, cuttle: cuttle, rivals: []proxy{nginx, haproxy, envoy},
		listener: httpsListener, check: checkTLS, load: handshakes("full")},
	{name: "resumed", work: "Resumed handshakes", ratio: 0.95, cuttle: cuttle, rivals: peers,
		listener: httpsListener, check: checkTLS, load: handshakes("resumed")},
	{name: "download", work: "1 MiB responses", ratio: 1, cuttle: cuttle, rivals: peers,
		listener: largeListener, check: checkHTTP1, transfer: checkDownload, load: download},
	{name: "upload", work: "1 MiB requests", ratio: 1, cuttle: cuttle, rivals: peers,
		listener: largeListener, check: checkHTTP1, transfer: checkUpload, load: wrk(8, "upload.lua", "http://ADDRESS/upload")},
	{name: "tcp", work: "TCP relay, small messages", ratio: 1, cuttle: cuttle, rivals: peers, floors: floors,
		listener: tcpListener, check: checkRelay, load: small},
	{name: "tcp-large", work: "TCP relay, 1 MiB", ratio: 1, cuttle: cuttle, rivals: peers,
		listener: largeTCPListener, check: checkRelay, transfer: checkDownload, load: download},
	{name: "idle", work: "10,000 idle connections, each", ceiling: 1024, cuttle: cuttle, rivals: peers,
		listener: httpListener, check: checkHTTP1, gauge: idleMemory, unit: "B"},
	routesRow("hosts", "40,000 hosts, traffic on 100", manyHosts, 100),
	routesRow("paths", "40,000 paths, traffic on 100", oneHost, 100),
	routesRow("all-hosts", "40,000 hosts, traffic on all", manyHosts, manyRoutes),
	routesRow("all-paths", "40,000 paths, traffic on all", oneHost, manyRoutes),
	{name: "access-log", work: "With the access log", ratio: 1.05,
		cuttle:   cuttleWith("Cuttle", 8600, "observability: {access_log: {enabled: true}}", nil),
		rivals:   []proxy{cuttle.named("without")},
		listener: httpListener, check: checkHTTP1, load: small},
}
