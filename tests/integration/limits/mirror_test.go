package limits

import (
	"fmt"
	"io"
	"net/http"
	"testing"

	h "cuttle.dev/tests/harness"
)

const droppedCopies = "cuttle_mirrors_dropped_total"

func startMirrored(t *testing.T) (*h.Gateway, *h.ScriptedBackend) {
	mirror := h.Listen(t)
	site := h.Site{Rule: `actions {mirrors {cluster: "mirror"}}`,
		Others: []h.Resource{h.Cluster("mirror", "connect_timeout {seconds: 3600}"), h.Endpoints("mirror", mirror.Addr)}}
	backend := h.Serve(t, "app", func(_ http.ResponseWriter, r *http.Request) { io.Copy(io.Discard, r.Body) })
	return startCapped(t, site, backend.Addr), mirror
}

func TestMirrorThatNeverAnswersGets256Copies(t *testing.T) {
	gateway, mirror := startMirrored(t)
	client := h.Dial(t, gateway.Addr)
	getMany(t, gateway.Addr, 256, func(int) string { return "X: small" })
	h.Equal(t, "dropped at the limit", gateway.Metric(droppedCopies), 0)
	client.Get("/").Want(200)
	h.Equal(t, "dropped past it", gateway.Metric(droppedCopies), 1)

	// A copy that ends makes room.
	server := mirror.Accept()
	server.Head()
	server.Send(h.OK("", "Connection: close")).ExpectClosed()
	client.Get("/").Want(200)
	h.Equal(t, "dropped after an answer", gateway.Metric(droppedCopies), 1)

	large := "X: " + padded(60<<10, "", "")
	getMany(t, gateway.Addr, 2*headroom/len(large), func(int) string { return large })
}

func TestMirrorThatFallsBehindLosesItsCopy(t *testing.T) {
	gateway, _ := startMirrored(t)
	head := h.Head("POST / HTTP/1.1", fmt.Sprint("Content-Length: ", 2*headroom))
	client, block := h.Dial(t, gateway.Addr).Send(head), padded(1<<20, "", "")
	for range 2 * headroom / len(block) {
		client.Send(block)
	}
	client.Response().Want(200)
	h.Equal(t, "dropped", gateway.Metric(droppedCopies), 1)
}
