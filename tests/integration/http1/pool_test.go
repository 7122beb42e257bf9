package http1

import (
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	h "cuttle.dev/tests/harness"
)

// warm leaves an idle connection in the pool, and returns the backend's end of it.
func warm(t *testing.T, gateway *h.Gateway, backend *h.ScriptedBackend, headers ...string) (client, server *h.Conn) {
	t.Helper()
	client, server = relay(t, gateway, backend, get)
	server.Send(h.OK("", headers...))
	client.Response().Want(200)
	return client, server
}

// servedAnew requires that the backend's next connection brings a request, and answers it.
func servedAnew(t *testing.T, client *h.Conn, backend *h.ScriptedBackend) (target, body string) {
	t.Helper()
	server := backend.Accept()
	request := server.Request()
	body = readAll(t, request.Body)
	server.Send(h.OK("anew"))
	h.Equal(t, "body", client.Response().Want(200).Body, "anew")
	return request.RequestURI, body
}

var post = h.Head("POST /post HTTP/1.1", "Content-Length: 4") + "body"

func TestOneBackendConnectionServesManyClientsAndSurvivesSwaps(t *testing.T) {
	gateway, backend := echoing(t, h.Site{ProxyOptions: h.ProxyOptions{Workers: 1}})
	for range 10 {
		h.Get(t, gateway.URL).Want(200)
		gateway.Apply(h.Forward("site", "site"), h.Cluster("site", ""), h.Endpoints("site", backend.Addr))
	}
	h.Equal(t, "connections", backend.Connections.Load(), 1)
}

func TestBackendsConnectionCloseEndsOnlyItsOwnConnection(t *testing.T) {
	gateway, backend := scripted(t, h.Site{})
	client, server := warm(t, gateway, backend, "Connection: close")
	server.ExpectClosed()
	servedAnew(t, client.Send(post), backend)
}

func TestPooledConnectionThatTheBackendClosesIsDropped(t *testing.T) {
	gateway, backend := scripted(t, h.Site{})
	client, server := warm(t, gateway, backend)
	server.CloseWrite()
	server.ExpectClosed()
	servedAnew(t, client.Send(post), backend)
}

func TestPooledConnectionWithStrayBytesIsDropped(t *testing.T) {
	gateway, backend := scripted(t, h.Site{})
	client, server := warm(t, gateway, backend)
	server.Send(h.OK("for nobody")).ExpectClosed()

	client.Send(get)
	server = backend.Accept()
	server.Head()
	server.Send(h.OK("asked for"), h.OK("for nobody"))
	h.Equal(t, "body", client.Response().Body, "asked for")
	server.ExpectClosed()
	servedAnew(t, client.Send(post), backend)
}

func TestPooledConnectionIsRetiredByTheKeepAliveHint(t *testing.T) {
	gateway, backend := scripted(t, h.Site{})
	client, server := warm(t, gateway, backend, "Keep-Alive: timeout=2, max=100")
	time.Sleep(2 * time.Second) // the moment at which the backend would close it
	servedAnew(t, client.Send(post), backend)
	server.ExpectClosed()
}

func TestIdempotentRequestOnAClosingConnectionIsSentAgain(t *testing.T) {
	gateway, backend := scripted(t, h.Site{})
	client, server := warm(t, gateway, backend)
	client.Send(h.Head("PUT /again HTTP/1.1", "Content-Length: 4"), "body")
	server.Head()
	server.Expect("body")
	server.Close()
	target, body := servedAnew(t, client, backend)
	h.Equal(t, "the second attempt", target+" "+body, "/again body")
}

func TestRequestIsSentAgainOnlyOnceAndNotOnAnotherPooledConnection(t *testing.T) {
	gateway, backend := scripted(t, h.Site{Cluster: "ejection {disabled: true}"})
	client, first := relay(t, gateway, backend, get)
	_, second := warm(t, gateway, backend)
	first.Send(h.OK(""))
	client.Response().Want(200)
	// Connections that fell idle together time out together.
	for _, pooled := range []*h.Conn{first, second} {
		go func() {
			_, _ = pooled.Read(make([]byte, 1))
			pooled.Close()
		}()
	}

	client.Send(h.Head("GET /again HTTP/1.1"))
	fresh := backend.Accept()
	h.Equal(t, "the second attempt", fresh.Request().RequestURI, "/again")
	fresh.Close()
	client.Response().Want(502)
}

func TestIdempotentRequestIsNotSentAgainOnceItsBodyIsNoLongerHeld(t *testing.T) {
	gateway, backend := scripted(t, h.Site{})
	client, server := warm(t, gateway, backend)
	client.Send(h.Head("PUT / HTTP/1.1", "Content-Length: 81920"))
	server.Head()
	piece := strings.Repeat("x", 8192)
	for range 10 {
		client.Send(piece)
		server.Expect(piece)
	}
	server.Close()
	client.Response().Want(502)
}

func TestIdempotentRequestIsNotSentAgainAfterAnInterimAnswer(t *testing.T) {
	gateway, backend := scripted(t, h.Site{})
	client, server := warm(t, gateway, backend)
	client.Send(get)
	server.Head()
	server.Send(h.Head("HTTP/1.1 103 Early Hints"))
	client.Response().Want(103)
	server.Close()
	client.Response().Want(502)
}

func TestSentPostIsNeverReplayed(t *testing.T) {
	gateway, backend := scripted(t, h.Site{})
	client, server := warm(t, gateway, backend)
	client.Send(post)
	server.Head()
	server.Expect("body")
	server.Close()
	client.Response().Want(502)

	target, _ := servedAnew(t, h.Dial(t, gateway.Addr).Send(h.Head("GET /next HTTP/1.1")), backend)
	h.Equal(t, "the backend's next request", target, "/next")
}

// The proxy holds a short response only for a moment, which a busy machine may miss.
func TestBackendThatDiesInAShortResponseIsRetriedForAGetAndNeverForAPost(t *testing.T) {
	t.Parallel()
	var attempts atomic.Int64
	backend := h.Serve(t, "dying", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", "9")
		io.WriteString(w, "half")
		if attempts.Add(1) == 1 {
			h.Flush(w)
			panic(http.ErrAbortHandler)
		}
		io.WriteString(w, " full")
	})
	gateway := h.Site{Cluster: "ejection {disabled: true}"}.Start(t, backend.Addr)
	client := h.NewClient(t, h.ClientOptions{NoKeepAlive: true})
	h.Eventually(t, func() error {
		attempts.Store(0)
		response, err := client.Try("GET", gateway.URL, "")
		if err == nil {
			h.Equal(t, "body", response.Want(200).Body, "half full")
		}
		return err
	})
	attempts.Store(0)
	if response, err := client.Try("POST", gateway.URL, ""); err == nil && response.Status == 200 {
		t.Errorf("the POST got %v", response)
	}
	h.Equal(t, "attempts at the POST", attempts.Load(), 1)
}
