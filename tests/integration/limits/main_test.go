// Package limits tries the limits of docs/reference/limits.md at their edge and past it, with a cap on the
// memory of the process. What the sizes below the edge cost is measured by bench/limits.
package limits

import (
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	h "cuttle.dev/tests/harness"
)

func TestMain(m *testing.M) {
	// So that a lookup which gets no answer outlasts its test.
	os.Setenv("RES_OPTIONS", "attempts:30")
	h.Main(m)
}

// How much a process may allocate once it has started. Each flood is larger.
const headroom = 64 << 20

// allow makes a process fail if it grows by more than this from now on.
func allow(p *h.Process, growth int) { p.CapMemory(p.Memory("VmData") + growth) }

func startCapped(t *testing.T, site h.Site, backends ...string) *h.Gateway {
	t.Parallel()
	site.Workers = 1
	// A close must come from the limit, and not from a timeout.
	site.Listener = "clients {head_timeout {seconds: 3600} idle_timeout {seconds: 3600} " + site.Listener + "}"
	gateway := site.Start(t, backends...)
	allow(gateway.Process, headroom)
	return gateway
}

// flood sends a start, and then twice the headroom of filler, unless the peer closes first.
func flood(conn *h.Conn, start, filler string) *h.Conn {
	conn.Send(start)
	block := []byte(strings.Repeat(filler, 1+(64<<10)/len(filler)))
	go func() {
		for sent := 0; sent < 2*headroom; sent += len(block) {
			if _, err := conn.Write(block); err != nil {
				return
			}
		}
	}()
	return conn
}

// getMany sends n requests that must get 200. It pipelines them on a few connections, since a
// round trip for each is slow on a busy machine.
func getMany(t *testing.T, addr string, n int, header func(i int) string) {
	t.Helper()
	clients := make([]*h.Conn, 16)
	for first := range clients {
		clients[first] = h.Dial(t, addr)
		go func() {
			for i := first; i < n; i += len(clients) {
				io.WriteString(clients[first], get+header(i)+"\r\n\r\n") // the reader says why
			}
		}()
	}
	for i := range n {
		clients[i%len(clients)].Response().Want(200)
	}
}

// each joins what a format gives for the numbers below n.
func each(n int, format string) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, format, i)
	}
	return text.String()
}

// padded fills the gap between two parts, so that the whole has this size.
func padded(size int, before, after string) string {
	return before + strings.Repeat("a", size-len(before)-len(after)) + after
}

// letters is a text without end.
type letters struct{}

var someLetters = padded(32<<10, "", "")

func (letters) Read(into []byte) (int, error) { return copy(into, someLetters), nil }
