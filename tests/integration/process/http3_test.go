package process

import (
	"fmt"
	"io"
	"net/http"
	"testing"

	h "cuttle.dev/tests/harness"
)

// Both processes hold the same UDP sockets, and only the old one has the keys of its connections.
func TestARestartLetsHTTP3RequestsFinish(t *testing.T) {
	t.Parallel()
	release := make(chan bool)
	backend := h.Serve(t, "app", func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/slow" {
			h.Flush(w)
			<-release
			w.Write(make([]byte, 1<<20))
		}
	})
	s, port := newSite(t, backend.Addr), h.NewPort()
	cert := h.NewCA(t).Issue("127.0.0.1")
	h.WriteFile(t, s.routes, "gateway.yaml", cert.SecretYAML("cert")+
		h.GatewayYAML("edge", fmt.Sprintf("{name: https, protocol: HTTPS, port: %d, tls: {certificateRefs: [{name: cert}]}}", port))+
		"---\napiVersion: cuttle.dev/v1alpha1\nkind: TrafficPolicy\nmetadata: {name: http3}\n"+
		"spec: {targetRefs: [{group: gateway.networking.k8s.io, kind: Gateway, name: edge}], defaults: {clients: {http3: true}}}\n")
	d, url := s.start(nil), "https://"+h.Local(port)
	var slow []*http.Response
	for range 4 {
		slow = append(slow, h.NewClient(t, h.ClientOptions{Version: h.HTTP3}).Open("GET", url+"/slow", nil))
	}
	old := d.restart()
	h.NewClient(t, h.ClientOptions{Version: h.HTTP3}).Get(url).Want(200)
	close(release)
	for _, response := range slow {
		size, err := io.Copy(io.Discard, response.Body)
		h.Must(t, err)
		h.Equal(t, "the body's size", size, 1<<20)
	}
	d.awaitCleanExit(old)
	d.stop()
}
