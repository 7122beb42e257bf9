package harness

import (
	"crypto/tls"
	"net/http"
	"testing"
	"time"

	"github.com/gorilla/websocket"
)

// ServeWebSocket returns each message. It speaks the subprotocol "echo".
func ServeWebSocket(w http.ResponseWriter, r *http.Request) {
	conn, err := (&websocket.Upgrader{Subprotocols: []string{"echo"}}).Upgrade(w, r, nil)
	if err != nil {
		return
	}
	defer conn.Close()
	for {
		kind, message, err := conn.ReadMessage()
		if err != nil || conn.WriteMessage(kind, message) != nil {
			return
		}
	}
}

// WebSocket is the client's end of one.
type WebSocket struct {
	*websocket.Conn
	t testing.TB
}

// DialWebSocket opens a WebSocket to an http or https URL. config may be nil.
func DialWebSocket(t testing.TB, url string, config *tls.Config) WebSocket {
	t.Helper()
	dialer := websocket.Dialer{TLSClientConfig: config, Subprotocols: []string{"echo"}}
	conn, _, err := dialer.DialContext(Context(t), "ws"+url[len("http"):], nil)
	Must(t, err)
	t.Cleanup(func() { conn.Close() })
	return WebSocket{conn, t}
}

// PingPong sends a message, and requires it back.
func (w WebSocket) PingPong(text string) {
	w.t.Helper()
	Must(w.t, w.SetReadDeadline(time.Now().Add(Patience)))
	Must(w.t, w.WriteMessage(websocket.TextMessage, []byte(text)))
	_, message, err := w.ReadMessage()
	Must(w.t, err)
	if string(message) != text {
		w.t.Fatalf("the WebSocket returned %.100q, want %.100q", message, text)
	}
}
