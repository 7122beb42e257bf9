package console

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/gorilla/websocket"

	h "cuttle.dev/tests/harness"
)

// browser is one tab of a headless Chromium, driven by the DevTools protocol.
type browser struct {
	t       *testing.T
	conn    *websocket.Conn
	session string
	lastID  int
	// The URLs that the page asked for, and its exceptions and breaches of the CSP.
	requests, faults []string
}

func openBrowser(t *testing.T, url string) *browser {
	process := h.StartChromium(t, "--disable-quic", "--hide-scrollbars")
	process.AwaitOutput("/devtools/browser/")

	b := &browser{t: t}
	var err error
	b.conn, _, err = websocket.DefaultDialer.Dial(regexp.MustCompile(`ws://\S+`).FindString(process.Output()), nil)
	h.Must(t, err)
	t.Cleanup(func() { b.conn.Close() })
	tab := b.call("Target.createTarget", `{"url": "about:blank"}`).TargetID
	b.session = b.call("Target.attachToTarget", fmt.Sprintf(`{"targetId": %q, "flatten": true}`, tab)).SessionID
	for _, domain := range []string{"Log", "Network", "Runtime"} {
		b.call(domain+".enable", "{}")
	}
	b.call("Emulation.setDeviceMetricsOverride", `{"width": 1400, "height": 860, "deviceScaleFactor": 1, "mobile": false}`)
	b.call("Page.navigate", fmt.Sprintf(`{"url": %q}`, url))
	return b
}

// answer has the members that we read of any method's result.
type answer struct {
	TargetID, SessionID string
	Result              struct{ Value string }
	Data                []byte
}

func (b *browser) call(method, params string) answer {
	b.t.Helper()
	b.lastID++
	command := map[string]any{"id": b.lastID, "method": method, "params": json.RawMessage(params)}
	if b.session != "" {
		command["sessionId"] = b.session
	}
	h.Must(b.t, b.conn.WriteJSON(command))
	for {
		var message struct {
			ID            int
			Method        string
			Params, Error json.RawMessage
			Result        answer
		}
		h.Must(b.t, b.conn.SetReadDeadline(time.Now().Add(h.Patience)))
		h.Must(b.t, b.conn.ReadJSON(&message))
		switch {
		case message.Error != nil:
			b.t.Fatalf("%s: %s", method, message.Error)
		case message.ID == b.lastID:
			return message.Result
		case message.Method == "Network.requestWillBeSent":
			var sent struct{ Request struct{ URL string } }
			h.Must(b.t, json.Unmarshal(message.Params, &sent))
			b.requests = append(b.requests, sent.Request.URL)
		case message.Method == "Runtime.exceptionThrown",
			message.Method == "Log.entryAdded" && strings.Contains(string(message.Params), `"source":"security"`):
			b.faults = append(b.faults, string(message.Params))
		}
	}
}

// evaluate returns the value of an expression as a string.
func (b *browser) evaluate(format string, args ...any) string {
	b.t.Helper()
	return b.call("Runtime.evaluate", fmt.Sprintf(`{"expression": %q}`, "String("+fmt.Sprintf(format, args...)+")")).Result.Value
}

func (b *browser) count(selector string) string {
	return b.evaluate("document.querySelectorAll(%q).length", selector)
}

// await waits until the visible text of the elements holds every part.
func (b *browser) await(selector string, parts ...string) {
	b.t.Helper()
	h.Eventually(b.t, func() error {
		text := b.evaluate(`[...document.querySelectorAll(%q)].map((node) => node.innerText).join(" ").replace(/\s+/g, " ")`, selector)
		for _, part := range parts {
			if !strings.Contains(text, part) {
				return fmt.Errorf("%s lacks %q: %s\nfaults: %q", selector, part, text, b.faults)
			}
		}
		return nil
	})
}

func (b *browser) click(selector string) {
	b.t.Helper()
	place := b.evaluate(`(({x, y}) => '"x": ' + (x + 5) + ', "y": ' + (y + 5))(document.querySelector(%q).getBoundingClientRect())`, selector)
	for _, event := range []string{"mousePressed", "mouseReleased"} {
		b.call("Input.dispatchMouseEvent", fmt.Sprintf(`{"type": %q, "button": "left", "clickCount": 1, %s}`, event, place))
	}
}

// fill types text over what a field holds.
func (b *browser) fill(selector, text string) {
	b.t.Helper()
	b.click(selector)
	b.evaluate("document.activeElement.select()")
	b.call("Input.insertText", fmt.Sprintf(`{"text": %q}`, text))
}

// screenshot writes NAME.png into the folder that Bazel keeps a test's outputs in, if one is set.
func (b *browser) screenshot(name string) {
	if dir := os.Getenv("TEST_UNDECLARED_OUTPUTS_DIR"); dir != "" {
		h.Must(b.t, os.WriteFile(filepath.Join(dir, name+".png"), b.call("Page.captureScreenshot", "{}").Data, 0o644))
	}
}
