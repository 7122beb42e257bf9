package http1

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"syscall"
	"testing"

	h "cuttle.dev/tests/harness"
)

// A body that comes in large pieces is spliced, and the proxy counts it without seeing it.

func noise(size int) string {
	data := make([]byte, size)
	rand.NewChaCha8([32]byte{byte(size)}).Read(data)
	return string(data)
}

// sendMeanwhile is for more than the sockets can hold before the test reads.
func sendMeanwhile(conn *h.Conn, data string) <-chan error {
	done := make(chan error, 1)
	go func() {
		_, err := io.WriteString(conn, data)
		done <- err
	}()
	return done
}

func TestLongBodiesOfAnyLengthLeaveBothConnectionsInStep(t *testing.T) {
	gateway, backend := scripted(t, h.Site{})
	client, server := warm(t, gateway, backend)
	for _, size := range []int{1 << 20, 0, 16<<10 - 1, 3<<20 + 1, 100, 64<<10 + 1, 200_000, 128 << 10, 1<<20 - 1} {
		body := noise(size)
		// The next request comes right behind the body.
		sent := sendMeanwhile(client, h.Head("PUT /up HTTP/1.1", fmt.Sprint("Content-Length: ", size))+body+get)
		h.Equal(t, "the upload is whole", readAll(t, server.Request().Body) == body, true)
		h.Must(t, <-sent)
		sent = sendMeanwhile(server, h.OK(body))
		h.Equal(t, "the download is whole", client.Response().Want(200).Body == body, true)
		h.Must(t, <-sent)
		h.Equal(t, "the next method", server.Request().Method, "GET")
		server.Send(h.OK("next"))
		h.Equal(t, "the next body", client.Response().Body, "next")
	}
}

func TestWhatFollowsALongResponseReachesNobody(t *testing.T) {
	gateway, backend := scripted(t, h.Site{})
	client, server := relay(t, gateway, backend, get)
	body := noise(1 << 20)
	sent := sendMeanwhile(server, h.OK(body)+h.OK("for nobody"))
	h.Equal(t, "the download is whole", client.Response().Body == body, true)
	h.Must(t, <-sent)
	server.ExpectClosed()
	servedAnew(t, client.Send(post), backend)
}

func TestLongResponseThatTurnsSlowIsNotHeldBack(t *testing.T) {
	gateway, backend := scripted(t, h.Site{})
	client, server := relay(t, gateway, backend, get)
	start := noise(1 << 20)
	sent := sendMeanwhile(server, "HTTP/1.1 200 OK\r\nContent-Length: 9000000\r\n\r\n"+start)
	client.Head()
	client.Expect(start)
	h.Must(t, <-sent)
	server.Send("a little more")
	client.Expect("a little more")
}

func TestResetOfALongResponseWithoutALengthIsPassedOn(t *testing.T) {
	gateway, backend := scripted(t, h.Site{})
	client, server := relay(t, gateway, backend, "GET / HTTP/1.0\r\nHost: a.test\r\n\r\n")
	start := noise(1 << 20)
	sent := sendMeanwhile(server, "HTTP/1.1 200 OK\r\n\r\n"+start)
	client.Head()
	client.Expect(start)
	h.Must(t, <-sent)
	server.Reset()
	if _, err := io.ReadAll(client); !errors.Is(err, syscall.ECONNRESET) {
		t.Errorf("the body ended with %v, and so looks whole", err)
	}
}

// Closing with that request unread would send a reset, and the client could lose its answer.
func TestClientThatAsksToCloseAndSendsMoreStillGetsItsAnswer(t *testing.T) {
	gateway, backend := scripted(t, h.Site{})
	client, server := relay(t, gateway, backend, h.Head("GET / HTTP/1.1", "Connection: close"))
	client.Send(get)
	body := noise(1 << 20)
	sent := sendMeanwhile(server, h.OK(body))
	h.Equal(t, "the download is whole", client.Response().Want(200).Body == body, true)
	h.Must(t, <-sent)
	client.ExpectClosed()
}
