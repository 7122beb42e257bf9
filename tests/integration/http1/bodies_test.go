package http1

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	h "cuttle.dev/tests/harness"
)

func TestChunkedRequestArrivesWholeWithItsTrailers(t *testing.T) {
	gateway, _ := echoing(t, h.Site{})
	client := h.Dial(t, gateway.Addr)
	request := h.Head("POST / HTTP/1.1", "Transfer-Encoding: Chunked", "Trailer: X-Sum") +
		"5;name=\"value\"\r\nhello\r\n00A\r\n, world!\r\n\r\n0\r\nX-Sum: 42\r\n\r\n"
	for _, pieces := range [][]string{{request}, strings.Split(request, "")} {
		for _, piece := range pieces {
			client.Send(piece)
		}
		echo := client.Response().Echo()
		h.Equal(t, "body", echo.Body, "hello, world!\r\n")
		h.Equal(t, "trailer", echo.Trailer.Get("X-Sum"), "42")
	}
}

func TestChunksAreRelayedAsTheyComeInBothDirections(t *testing.T) {
	gateway, backend := scripted(t, h.Site{})
	client := h.Dial(t, gateway.Addr).Send(h.Head("POST / HTTP/1.1", "Transfer-Encoding: chunked"))
	server := backend.Accept()
	request := server.Request()
	server.Send(chunked)
	response := client.ResponseHead()
	for range 3 {
		client.Send("4\r\nping\r\n")
		h.ExpectText(t, request.Body, "ping")
		server.Send("4\r\npong\r\n")
		h.ExpectText(t, response.Body, "pong")
	}
	client.Send("0\r\n\r\n")
	h.Equal(t, "the request's rest", readAll(t, request.Body), "")
	server.Send("0\r\nX-Sum: 42\r\n\r\n")
	h.Equal(t, "the response's rest", readAll(t, response.Body), "")
	h.Equal(t, "trailer", response.Trailer.Get("X-Sum"), "42")
}

func TestPipelinedRequestsAreAnsweredInOrder(t *testing.T) {
	gateway, _ := echoing(t, h.Site{Listener: `hostname: "test"`})
	var requests strings.Builder
	for i := range 50 {
		requests.WriteString(h.Head(fmt.Sprintf("POST /%d HTTP/1.1", i), "Content-Length: 3") + "abc")
		requests.WriteString(h.Head("GET / HTTP/1.1", "Host: unknown"))
	}
	client := h.Dial(t, gateway.Addr).Send(requests.String(), h.Head("GET / HTTP/1.1", "Connection: close"), get)
	for i := range 50 {
		echo := client.Response().Echo()
		h.Equal(t, "request", echo.URI+echo.Body, fmt.Sprintf("/%dabc", i))
		client.Response().Want(404)
	}
	h.Equal(t, "Connection: close", client.Response().Want(200).Close, true)
	client.ExpectClosed()
}

func TestBodyOfRefusedRequestIsNotTakenForARequest(t *testing.T) {
	gateway, backend := echoing(t, h.Site{Listener: `hostname: "test"`})
	client := h.Dial(t, gateway.Addr).Send(
		h.Head("POST / HTTP/1.1", "Host: unknown", fmt.Sprint("Content-Length: ", len(get))), get,
		h.Head("GET / HTTP/1.1", "Host: unknown", "Connection: close"))
	client.Response().Want(404)
	client.Rest()
	h.Equal(t, "requests at the backend", backend.Requests.Load(), 0)
}

func TestResponsesWithoutBodyLeaveBothConnectionsInStep(t *testing.T) {
	gateway, backend := scripted(t, h.Site{Listener: `hostname: "test"`})
	client, server := relay(t, gateway, backend, h.Head("HEAD / HTTP/1.1"))
	server.Send(h.Head("HTTP/1.1 200 OK", "Content-Length: 1000"))
	h.Contains(t, "the answer to HEAD", strings.ToLower(client.Head()), "content-length: 1000")

	for _, exchange := range [][2]string{
		{"HEAD", chunked},
		{"GET", h.Head("HTTP/1.1 204 No Content")},
		{"GET", h.Head("HTTP/1.1 304 Not Modified", "Content-Length: 1000")},
		{"GET", h.Head("HTTP/1.1 304 Not Modified")},
	} {
		client.Send(h.Head(exchange[0] + " / HTTP/1.1"))
		server.Head()
		server.Send(exchange[1])
		h.Equal(t, "status", client.Head()[:12], exchange[1][:12])
	}
	client.Send(h.Head("HEAD / HTTP/1.1", "Host: unknown"), get)
	h.Equal(t, "the proxy's own answer to HEAD", client.Head()[:12], "HTTP/1.1 404")
	server.Head()
	server.Send(h.OK("last"))
	h.Equal(t, "body", client.Response().Want(200).Body, "last")
}

func TestResponseThatEndsWithItsConnectionArrivesWhole(t *testing.T) {
	gateway, backend := scripted(t, h.Site{})
	client, server := relay(t, gateway, backend, get)
	server.Send(h.Head("HTTP/1.0 200 OK"), "until the end").Close()
	h.Equal(t, "body", client.Response().Want(200).Body, "until the end")
}

func TestTruncatedResponseNeverLooksComplete(t *testing.T) {
	gateway, backend := scripted(t, h.Site{Cluster: "ejection {disabled: true}"})
	for _, start := range []string{h.Head("HTTP/1.1 200 OK", "Content-Length: 10") + "half", chunked + "4\r\nhalf\r\n"} {
		client, server := relay(t, gateway, backend, get)
		server.Send(start)
		response := client.ResponseHead()
		h.ExpectText(t, response.Body, "half")
		server.Close()
		if _, err := io.ReadAll(response.Body); err == nil {
			t.Errorf("%q came through as a whole response", start)
		}
		client.ExpectClosed()
	}
}

func TestClientThatGoesAwayTakesItsBackendConnectionAlong(t *testing.T) {
	gateway, backend := scripted(t, h.Site{})
	client, server := relay(t, gateway, backend, h.Head("POST / HTTP/1.1", "Transfer-Encoding: chunked")+"4\r\nhalf\r\n")
	client.Close()
	if rest := server.Rest(); strings.Contains(rest, "0\r\n\r\n") {
		t.Errorf("the truncated request was completed: %q", rest)
	}
	client, server = relay(t, gateway, backend, get)
	client.Reset()
	server.ExpectClosed()
}

func TestClientThatHalfClosesGetsItsResponse(t *testing.T) {
	gateway, backend := scripted(t, h.Site{})
	client := h.Dial(t, gateway.Addr).Send(get)
	client.CloseWrite()
	server := backend.Accept()
	server.Head()
	server.Send(h.OK("late"))
	h.Equal(t, "body", client.Response().Want(200).Body, "late")
	client.ExpectClosed()
}

func TestHTTP10ClientGetsNoChunksAndNoInterimResponses(t *testing.T) {
	gateway, backend := scripted(t, h.Site{})
	client := h.Dial(t, gateway.Addr).Send("GET / HTTP/1.0\r\n\r\n")
	server := backend.Accept()
	h.Contains(t, "the request", strings.ToLower(server.Head()), "get / http/1.1\r\n", "\r\nhost:")
	server.Send(h.Head("HTTP/1.1 103 Early Hints"), chunked, "5\r\nhello\r\n0\r\n\r\n")
	if head := strings.ToLower(client.Head()); head[8:12] != " 200" || strings.Contains(head, "chunked") {
		t.Errorf("the head is %q", head)
	}
	h.Equal(t, "body", client.Rest(), "hello")
}

func TestHTTP10ConnectionPersistsOnlyOnRequest(t *testing.T) {
	gateway, _ := echoing(t, h.Site{})
	client := h.Dial(t, gateway.Addr).Send(h.Head("GET / HTTP/1.0", "Connection: Keep-Alive"))
	h.Equal(t, "Connection", strings.ToLower(client.Response().Want(200).Header.Get("Connection")), "keep-alive")
	client.Send(h.Head("GET / HTTP/1.0")).Response().Want(200)
	client.ExpectClosed()
}

func TestInterimResponsesAreRelayed(t *testing.T) {
	gateway, backend := scripted(t, h.Site{})
	client, server := relay(t, gateway, backend, get)
	server.Send(h.Head("HTTP/1.1 103 Early Hints", "Link: </a.css>; rel=preload"))
	h.Equal(t, "Link", client.Response().Want(103).Header.Get("Link"), "</a.css>; rel=preload")
	server.Send(h.Head("HTTP/1.1 102 Processing"), h.OK("final"))
	client.Response().Want(102)
	h.Equal(t, "body", client.Response().Want(200).Body, "final")
}

var expectant = h.Head("PUT / HTTP/1.1", "Content-Length: 4", "Expect: 100-continue")

func TestExpectationIsForwardedAndContinueRelayed(t *testing.T) {
	gateway, backend := scripted(t, h.Site{})
	client := h.Dial(t, gateway.Addr).Send(expectant)
	server := backend.Accept()
	h.Equal(t, "Expect", server.Request().Header.Get("Expect"), "100-continue")
	server.Send(h.Head("HTTP/1.1 100 Continue"))
	client.Response().Want(100)
	client.Send("body")
	server.Expect("body")
	server.Send(h.OK(""))
	client.Response().Want(200)
}

func TestBodySentWithoutWaitingForContinueIsForwarded(t *testing.T) {
	gateway, backend := scripted(t, h.Site{})
	client, server := relay(t, gateway, backend, expectant+"body")
	server.Expect("body")
	server.Send(h.OK(""))
	client.Response().Want(200)
}

func TestEarlyAnswerIsRelayedAndTheHalfUsedConnectionDropped(t *testing.T) {
	gateway, backend := scripted(t, h.Site{})
	client, server := relay(t, gateway, backend, expectant)
	server.Send(h.Head("HTTP/1.1 307 Temporary Redirect", "Location: /elsewhere", "Content-Length: 0"))
	client.Response().Want(307)

	client, next := relay(t, gateway, backend, get)
	next.Send(h.OK(""))
	client.Response().Want(200)
	server.ExpectClosed()
}

func TestAnswerDuringALargeUploadReachesTheClient(t *testing.T) {
	t.Parallel()
	backend := h.Serve(t, "refusing", func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, "too large", http.StatusRequestEntityTooLarge)
	})
	client := h.Dial(t, h.Site{}.Start(t, backend.Addr).Addr)
	client.Send(h.Head("POST / HTTP/1.1", "Content-Length: 100000000"))
	go client.Write(make([]byte, 100000000)) // ends when the connection does
	h.Equal(t, "body", client.Response().Want(413).Body, "too large\n")
}
