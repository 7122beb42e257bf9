// Tests HTTP/2 on either side of cuttle-proxy, in every pairing with HTTP/1.1, and gRPC.
package http2

import (
	"bytes"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
	"testing"

	h "cuttle.dev/tests/harness"
)

func TestMain(m *testing.M) { h.Main(m) }

// pairing is a proxy between a client and a backend that each speak some version of HTTP.
type pairing struct {
	*h.Client
	url         string
	front, back h.Version
}

// inEveryPairing runs a test for each two versions, with TLS on both sides and on neither.
func inEveryPairing(t *testing.T, handler http.HandlerFunc, test func(*testing.T, pairing)) {
	t.Parallel()
	ca := h.NewCA(t)
	cert := ca.Issue("127.0.0.1", "backend.test")
	plain := h.Serve(t, "plain", handler)
	secure := h.NewBackendWith(t, "secure", h.BackendOptions{Handler: handler, TLS: cert.ServerConfig()})
	proxy := h.StartProxy(t, cert.Secret("cert"), h.Secret("ca", ca.PEM, ""))
	for _, scheme := range []string{"http", "https"} {
		for _, back := range []h.Version{h.HTTP1, h.HTTP2} {
			name, port := scheme+back.Name(), h.NewPort()
			if scheme == "http" {
				proxy.Apply(h.Listener(name, port, "HTTP", ""), h.Forward(name, name),
					h.Cluster(name, back.Cluster()), h.Endpoints(name, plain.Addr))
			} else {
				proxy.Apply(h.Listener(name, port, "HTTPS", `tls {certificates: "cert"} clients {http3: true}`), h.Forward(name, name),
					h.Cluster(name, back.Cluster()+`tls {server_name: "backend.test" cas: "ca"}`), h.Endpoints(name, secure.Addr))
			}
			for _, front := range h.AllVersions {
				if front == h.HTTP3 && scheme == "http" {
					continue
				}
				t.Run(fmt.Sprintf("%s/%s to %s", scheme, front.Name(), back.Name()), func(t *testing.T) {
					client := h.NewClient(t, h.ClientOptions{Version: front, TLS: ca.ClientConfig("")})
					test(t, pairing{client, scheme + "://" + h.Local(port), front, back})
				})
			}
		}
	}
}

// mirrorBody sends the request's body back as it comes, and then its trailer.
func mirrorBody(w http.ResponseWriter, r *http.Request) {
	_ = http.NewResponseController(w).EnableFullDuplex() // HTTP/2 always is
	w.Header().Set("Trailer", "X-Sum")
	h.Flush(w)
	buffer := make([]byte, 32<<10)
	for {
		n, err := r.Body.Read(buffer)
		w.Write(buffer[:n])
		h.Flush(w)
		if err != nil {
			break
		}
	}
	w.Header().Set("X-Sum", r.Trailer.Get("X-Sum"))
}

func TestRequestArrivesAsItWasSent(t *testing.T) {
	inEveryPairing(t, h.ServeEcho, func(t *testing.T, p pairing) {
		for method, body := range map[string]string{"GET": "", "POST": "hello", "PUT": "", "DELETE": "x"} {
			response := p.Send(method, p.url+"/a%2Fb?c=d", body, "Host: a.test:1", "X-List: 1", "X-List: 2")
			echo := response.Echo()
			h.Equal(t, "versions", []h.Version{response.Proto, echo.Proto}, []h.Version{p.front, p.back})
			h.Equal(t, "request", []string{echo.Method, echo.URI, echo.Host, echo.Body}, []string{method, "/a%2Fb?c=d", "a.test:1", body})
			h.Equal(t, "X-List", echo.Header["X-List"], []string{"1", "2"})
			h.Equal(t, "X-Forwarded-Proto", echo.Header.Get("X-Forwarded-Proto"), strings.Split(p.url, ":")[0])
		}
	})
}

func TestResponsesWithoutBody(t *testing.T) {
	inEveryPairing(t, func(w http.ResponseWriter, r *http.Request) {
		var status int
		fmt.Sscanf(r.URL.Path, "/%d", &status)
		if r.Method == "HEAD" {
			w.Header().Set("Content-Length", "1000")
		}
		w.WriteHeader(status)
	}, func(t *testing.T, p pairing) {
		for _, status := range []int{200, 204, 304, 404} {
			h.Equal(t, "body", p.Get(fmt.Sprint(p.url, "/", status)).Want(status).Body, "")
			h.Equal(t, "length", p.Send("HEAD", p.url+"/200", "").Want(200).Header.Get("Content-Length"), "1000")
		}
	})
}

func TestLargeBodyAndTrailersCrossInBothDirectionsAtOnce(t *testing.T) {
	body := make([]byte, 4<<20)
	rand.Read(body)
	inEveryPairing(t, mirrorBody, func(t *testing.T, p pairing) {
		request := h.NewRequest(h.Context(t), "POST", p.url, io.MultiReader(bytes.NewReader(body)), "TE: trailers")
		request.Trailer = http.Header{"X-Sum": {"42"}}
		response, err := p.Do(request)
		h.Must(t, err)
		got, err := io.ReadAll(response.Body)
		h.Must(t, err)
		h.Equal(t, "the body is intact", bytes.Equal(got, body), true)
		h.Equal(t, "trailer", response.Trailer.Get("X-Sum"), "42")
	})
}

func TestEachPieceIsRelayedAtOnce(t *testing.T) {
	inEveryPairing(t, mirrorBody, func(t *testing.T, p pairing) {
		body, send := io.Pipe()
		defer send.Close()
		response := p.Open("POST", p.url, body)
		for range 3 {
			io.WriteString(send, "ping")
			h.ExpectText(t, response.Body, "ping")
		}
	})
}

func TestServerSentEventsFlowUntilTheClientLeaves(t *testing.T) {
	next, left := make(chan string), make(chan bool, 1)
	inEveryPairing(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		for {
			h.Flush(w)
			select {
			case event := <-next:
				io.WriteString(w, event)
			case <-r.Context().Done():
				left <- true
				return
			}
		}
	}, func(t *testing.T, p pairing) {
		response := p.Open("GET", p.url, nil, "Accept-Encoding: gzip")
		for i := range 3 {
			event := fmt.Sprintf("data: %d\n\n", i)
			next <- event
			h.ExpectText(t, response.Body, event)
		}
		response.Body.Close()
		// An HTTP/1 client that has left looks like one that has half-closed, until it is written to.
		h.Eventually(t, func() error {
			select {
			case <-left:
				return nil
			case next <- ": anyone there?\n\n":
				return fmt.Errorf("the backend's stream is still open")
			}
		})
	})
}

func TestAbortedResponseNeverLooksComplete(t *testing.T) {
	seen := make(chan bool)
	inEveryPairing(t, func(w http.ResponseWriter, _ *http.Request) {
		io.WriteString(w, "half")
		h.Flush(w)
		<-seen
		panic(http.ErrAbortHandler)
	}, func(t *testing.T, p pairing) {
		response := p.Open("GET", p.url, nil)
		h.ExpectText(t, response.Body, "half")
		seen <- true
		if _, err := io.ReadAll(response.Body); err == nil || err == context.DeadlineExceeded {
			t.Errorf("reading on gave error %v, want a broken stream", err)
		}
	})
}

func TestAbortedRequestNeverLooksComplete(t *testing.T) {
	results := make(chan error, 2)
	inEveryPairing(t, func(_ http.ResponseWriter, r *http.Request) {
		_, err := io.ReadFull(r.Body, make([]byte, 4))
		results <- err
		_, err = io.ReadAll(r.Body)
		results <- err
	}, func(t *testing.T, p pairing) {
		body, send := io.Pipe()
		go p.Do(h.NewRequest(h.Context(t), "POST", p.url, body))
		io.WriteString(send, "half")
		h.Must(t, h.Receive(t, "the body's start", results))
		send.CloseWithError(io.ErrUnexpectedEOF)
		if h.Receive(t, "the body's end", results) == nil {
			t.Error("the backend read a whole body")
		}
	})
}

func TestConcurrentRequestsGetTheirOwnResponses(t *testing.T) {
	inEveryPairing(t, mirrorBody, func(t *testing.T, p pairing) {
		var requests sync.WaitGroup
		for i := range 40 {
			requests.Go(func() {
				body := strings.Repeat(fmt.Sprint(i, " "), i*200)
				if response, err := p.Try("POST", p.url, body); err != nil || response.Body != body {
					t.Errorf("request %d got %v, error %v", i, response, err)
				}
			})
		}
		requests.Wait()
	})
}
