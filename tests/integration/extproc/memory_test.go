package extproc

import (
	"fmt"
	"strings"
	"testing"

	h "cuttle.dev/tests/harness"
)

// Each upload stops short of its end, so that all of it is held: collected, or as the copy that
// lets a body in full duplex go on alone.
func TestWhatIsHeldForAProcessorCountsAgainstTheBudget(t *testing.T) {
	const budget, each = 48 << 20, 2 << 20
	p := newProcessor(t, func(s *stream) error {
		for {
			m, err := s.receive()
			if err != nil {
				return nil
			}
			if !m.duplex || m.piece() == nil {
				s.Send(m.pass())
			}
		}
	})
	upload := []byte(h.Head("POST / HTTP/1.1", fmt.Sprint("Content-Length: ", each+1)) + strings.Repeat("a", each))
	for _, mode := range []string{"buffered", "fullDuplex"} {
		t.Run(mode, func(t *testing.T) {
			site := h.Filtered(h.Filter("p", "ext_proc",
				fmt.Sprintf(`{"url": %q, "timeout": "10m", "maxBodyBytes": %d, "request": {"body": %q}}`, p.url, 2*each, mode)))
			site.Others = append(site.Others, h.Settings(fmt.Sprint(h.QuickStop, "max_memory: ", budget)))
			gateway := site.Start(t, h.Serve(t, "app", count).Addr)
			files := gateway.Memory("RssFile")

			var uploads []*h.Conn
			for range 2 * budget / each {
				conn := h.DialFrom(t, "127.0.0.66", gateway.Addr)
				// It fails if the request is refused or shed.
				conn.Write(upload)
				uploads = append(uploads, conn)
			}
			gateway.AwaitOutput("short of memory: ")
			for _, conn := range uploads {
				conn.Reset()
			}
			h.Await(t, h.ServedBy("app"), gateway.URL)
			if peak := gateway.Memory("VmHWM") - max(files, gateway.Memory("RssFile")); peak > budget && !h.Sanitized() {
				t.Errorf("the peak of %d bytes is over the budget", peak)
			}
		})
	}
}
