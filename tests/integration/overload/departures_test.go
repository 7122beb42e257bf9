package overload

import (
	"fmt"
	"os"
	"strings"
	"testing"

	h "cuttle.dev/tests/harness"
)

// timeWaits counts the sockets in TIME_WAIT whose peer is this address.
func timeWaits(t *testing.T, addr string) (count int) {
	table, err := os.ReadFile("/proc/net/tcp")
	h.Must(t, err)
	for line := range strings.Lines(string(table)) {
		fields := strings.Fields(line)
		if strings.HasSuffix(fields[2], fmt.Sprintf(":%04X", h.PortOf(addr))) && fields[3] == "06" {
			count++
		}
	}
	return count
}

func TestAClientThatHasLeftFreesItsRequest(t *testing.T) {
	get := h.Head("GET /sick HTTP/1.1")
	begun := h.Head("HTTP/1.1 200 OK", "Content-Length: 10") + "12345"
	for name, c := range map[string]struct{ request, answer string }{
		"waiting":             {get, ""},
		"in HTTP/1.0":         {h.Head("GET /sick HTTP/1.0"), ""},
		"after a body":        {h.Head("POST /sick HTTP/1.1", "Content-Length: 2") + "hi", ""},
		"with more to send":   {get + get, ""},
		"before an upgrade":   {h.Head("GET /sick HTTP/1.1", "Connection: upgrade", "Upgrade: websocket"), ""},
		"during the response": {get, begun},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			backend := newSick(t, c.answer)
			gateway := start(t, h.ProxyOptions{}, "", backend.Addr)
			h.Get(t, gateway.URL+"/live").Want(200)
			before := gateway.Descriptors()
			var clients []*h.Conn
			for range 50 {
				client := h.Dial(t, gateway.Addr).Send(c.request)
				if clients = append(clients, client); c.answer != "" {
					client.Head()
					client.Expect("12345")
				}
			}
			backend.awaitOpen(t, 50)
			closeAll(clients)
			backend.awaitOpen(t, 0)
			h.Eventually(t, func() error {
				if held := gateway.Descriptors() - before; held > 0 {
					return fmt.Errorf("%d descriptors are held", held)
				}
				return nil
			})
			h.Equal(t, "requests", backend.total.Load(), 50)
			h.Equal(t, "ports in TIME_WAIT", timeWaits(t, backend.Addr), 0)
		})
	}
}

func TestAHalfClosedClientGetsItsAnswer(t *testing.T) {
	t.Parallel()
	backend := h.Listen(t)
	gateway := start(t, h.ProxyOptions{}, "", backend.Addr)
	client := h.Dial(t, gateway.Addr).Send(h.Head("GET /sick HTTP/1.1"))
	server := backend.Accept()
	server.Request()
	client.CloseWrite()
	client.Expect("H") // by which the proxy tells that it is still there
	server.Send("HTTP/1.1 103 Early Hints\r\n\r\n", h.OK("late"))
	rest := client.Rest()
	if !strings.HasPrefix(rest, "TTP/1.1 103 Early Hints\r\n\r\nHTTP/1.1 200 OK\r\n") || !strings.HasSuffix(rest, "\r\n\r\nlate") {
		t.Errorf("the rest of the answer is %q", rest)
	}
}

func TestBackendConnectionsThatWeEndLeaveNoPortInTimeWait(t *testing.T) {
	t.Run("cancelled streams", func(t *testing.T) {
		t.Parallel()
		backend := newSick(t, "")
		gateway := start(t, h.ProxyOptions{}, "", backend.Addr)
		conn := openStreams(t, ownAddress, gateway.Addr)
		backend.awaitOpen(t, 128)
		conn.Close()
		backend.awaitOpen(t, 0)
		h.Equal(t, "ports in TIME_WAIT", timeWaits(t, backend.Addr), 0)
	})
	t.Run("a backend that is slow to close", func(t *testing.T) {
		t.Parallel()
		backend := newSick(t, h.OK("bye", "Connection: close"))
		gateway := start(t, h.ProxyOptions{}, "", backend.Addr)
		h.Equal(t, "answers", h.NewClient(t, h.ClientOptions{}).Tally(50, gateway.URL+"/sick"), map[string]int{"200": 50})
		backend.awaitOpen(t, 0)
		h.Equal(t, "ports in TIME_WAIT", timeWaits(t, backend.Addr), 0)
	})
}
