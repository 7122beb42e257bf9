// Package limits tries the limits of docs/limits.md at their edge and past it, with a cap on the
// memory of the process. What the sizes below the edge cost is measured by bench/limits.
package limits

import (
	"fmt"
	"strings"
	"testing"

	h "cuttle.dev/tests/harness"
	"golang.org/x/sys/unix"
)

func TestMain(m *testing.M) { h.Main(m) }

// How much a process may allocate once it has started. Each flood is larger.
const headroom = 64 << 20

// capMemory makes a process fail if it outgrows the headroom. Sanitizers need far more.
func capMemory(t testing.TB, p *h.Process) {
	if !h.Sanitized() {
		most := uint64(p.Memory("VmData") + headroom)
		h.Must(t, unix.Prlimit(p.PID(), unix.RLIMIT_DATA, &unix.Rlimit{Cur: most, Max: most}, nil))
	}
}

func startCapped(t *testing.T, site h.Site, backends ...string) *h.Gateway {
	t.Parallel()
	site.Workers = 1
	// A close must come from the limit, and not from a timeout.
	site.Listener = "clients {head_timeout {seconds: 3600} idle_timeout {seconds: 3600} " + site.Listener + "}"
	gateway := site.Start(t, backends...)
	capMemory(t, gateway.Process)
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
