package framing

import (
	"fmt"
	"io"
	"net/http"
	"sync"
	"testing"

	h "cuttle.dev/tests/harness"
)

// request is what two parsers must agree on.
type request struct{ method, host, target, body string }

func (r request) String() string {
	return fmt.Sprintf("%s %s%s with %d bytes %.60q", r.method, r.host, r.target, len(r.body), r.body)
}

// A witness is a backend that writes down each whole request that it reads.
type witness struct {
	addr  string
	mutex sync.Mutex
	// By X-Forwarded-For. A request that was hidden in another has none.
	seen map[string][]request
}

func startGo(t *testing.T) *witness {
	w := &witness{seen: map[string][]request{}}
	w.addr = h.Serve(t, "witness", func(answer http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			answer.WriteHeader(http.StatusBadRequest)
			return
		}
		client := r.Header.Get("X-Forwarded-For")
		w.mutex.Lock()
		defer w.mutex.Unlock()
		w.seen[client] = append(w.seen[client], request{r.Method, r.Host, r.RequestURI, string(body)})
	}).Addr
	return w
}

// nginx reads a request to its end, and only then hands it to net/http, with a length of its own.
func startNginx(t *testing.T) *witness {
	w := startGo(t)
	w.addr = h.StartNginx(t, w.addr, "proxy_next_upstream off; proxy_set_header Host $http_host;")
	return w
}

// take returns all that it has seen, and forgets it.
func (w *witness) take() map[string][]request {
	w.mutex.Lock()
	defer w.mutex.Unlock()
	seen := w.seen
	w.seen = map[string][]request{}
	return seen
}
