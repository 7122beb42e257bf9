package lifecycle

import (
	"fmt"
	"testing"

	h "cuttle.dev/tests/harness"
)

// Each swap moves every rule to new clusters and deletes the old ones.
func TestThousandSwapsFailNoRequestAndCutNoStream(t *testing.T) {
	t.Parallel()
	web := []*h.Backend{h.NewBackend(t, "even"), h.NewBackend(t, "odd")}
	socket, rpc := h.Serve(t, "socket", h.ServeWebSocket), h.NewGRPCBackend(t, "rpc")
	port := h.NewPort()
	clusters := func(i int) (resources []h.Resource) {
		for _, c := range []struct{ name, addr, fields string }{
			{"web", web[i%2].Addr, []h.Version{h.HTTP1, h.HTTP1, h.HTTP2}[i%3].Cluster()},
			{"socket", socket.Addr, ""},
			{"rpc", rpc.Addr, h.HTTP2.Cluster()},
		} {
			name := fmt.Sprint(c.name, i)
			resources = append(resources, h.Cluster(name, c.fields), h.Endpoints(name, c.addr))
		}
		return resources
	}
	generation := func(i int) []h.Resource {
		to := func(name string) string { return h.To(fmt.Sprint(name, i)) }
		return append(clusters(i),
			h.Listener("site", port, "HTTP", fmt.Sprintf("clients {idle_timeout {seconds: %d}}", 1000+i/10)),
			h.Route("site", `attachments {listener: "site"} rules {`+to("web")+`}
				rules {matches {path_prefix: "/socket"}`+to("socket")+`}
				rules {matches {grpc {service: "grpc.testing.TestService"}}`+to("rpc")+`}`))
	}
	proxy := h.StartProxy(t, generation(0)...)

	webSocket := h.DialWebSocket(t, urlOf(port)+"/socket", nil)
	stream, err := h.DialGRPC(t, h.Local(port), nil).FullDuplexCall(t.Context())
	h.Must(t, err)
	h.PingPong(t, stream, "open")
	kept := h.Dial(t, h.Local(port))
	load := h.StartHTTPLoad(t, "POST", urlOf(port), h.ClientOptions{})
	for i := 1; i <= 1000; i++ {
		update := generation(i)
		for _, old := range clusters(i - 1) {
			update = append(update, old.Removed())
		}
		proxy.Apply(update...)
		h.Equal(t, "backend", kept.Get("/").Want(200).Backend(), web[i%2].Name)
		webSocket.PingPong(fmt.Sprint(i))
		h.PingPong(t, stream, fmt.Sprint(i))
	}
	load.Stop()
}
