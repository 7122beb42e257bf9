package pooling

import (
	"testing"
	"time"

	h "cuttle.dev/tests/harness"
)

func TestBackendConnectionsDoNotMultiplyWithWorkers(t *testing.T) {
	t.Parallel()
	const workers, endpoints, rounds = 64, 4, 6
	for _, version := range []h.Version{h.HTTP1, h.HTTP2} {
		for _, transport := range []string{"plain", "tls"} {
			t.Run(version.Name()+"/"+transport, func(t *testing.T) {
				t.Parallel()
				site := h.Site{ProxyOptions: h.ProxyOptions{Workers: workers}, Cluster: version.Cluster()}
				var options h.BackendOptions
				if transport == "tls" {
					ca := h.NewCA(t)
					options.TLS = ca.Issue("backend.test").ServerConfig()
					site.Cluster += `tls {server_name: "backend.test" cas: "ca"}`
					site.Others = []h.Resource{h.Secret("ca", ca.PEM, "")}
				}
				var backends []*h.Backend
				var addrs []string
				for range endpoints {
					backend := h.NewBackendWith(t, "echo", options)
					backends, addrs = append(backends, backend), append(addrs, backend.Addr)
				}
				gateway := site.Start(t, addrs...)
				var clients []*h.Conn
				for range workers {
					clients = append(clients, h.Dial(t, gateway.Addr))
				}
				for range rounds {
					for _, client := range clients {
						client.Send(h.Head("POST / HTTP/1.1", "Content-Length: 4"), "body")
						h.Equal(t, "the echo", client.Response().Want(200).Echo().Body, "body")
						// A worker keeps a connection for 10 ms, so the rate sets how many are kept.
						time.Sleep(2 * time.Millisecond)
					}
				}
				var opened int64
				for _, backend := range backends {
					opened += backend.Connections.Load()
				}
				t.Logf("%d connections", opened)
				if opened > workers*endpoints/4 {
					t.Errorf("one request at a time took %d connections to %d endpoints", opened, endpoints)
				}
			})
		}
	}
}

func TestConnectionThatWasHandedInIsDroppedIfTheBackendUsedIt(t *testing.T) {
	t.Parallel()
	backend := h.Listen(t)
	gateway := h.Site{ProxyOptions: h.ProxyOptions{Workers: 8}}.Start(t, backend.Addr)
	exchange := func(headers ...string) *h.Conn {
		client := beginPost(t, gateway, "/", 0)
		server := backend.Accept()
		server.Head()
		server.Send(h.OK("asked for", headers...))
		h.Equal(t, "body", client.Response().Want(200).Body, "asked for")
		time.Sleep(100 * time.Millisecond) // until it is handed in
		return server
	}
	exchange().Send(h.OK("not asked for"))
	exchange().CloseWrite()
	exchange("Keep-Alive: timeout=1").ExpectClosed()
}
