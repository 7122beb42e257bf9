package framing

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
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
const nginxConfig = `
daemon off; master_process off; user root root; pid nginx.pid;
events {}
http {
  access_log off;
  client_body_temp_path temp; proxy_temp_path temp; fastcgi_temp_path temp; uwsgi_temp_path temp; scgi_temp_path temp;
  client_body_buffer_size 256k;
  upstream notary { server %s; keepalive 32; }
  server {
    listen %s;
    location / {
      proxy_pass http://notary;
      proxy_next_upstream off;
      proxy_set_header Host $http_host;
    }
  }
}`

func startNginx(t *testing.T) *witness {
	w, dir, addr := startGo(t), t.TempDir(), h.NewAddr()
	config := h.WriteFile(t, dir, "nginx.conf", fmt.Sprintf(nginxConfig, w.addr, addr))
	h.Start(t, os.Getenv(nginxVar)+"/sbin/nginx", "-p", dir, "-c", config, "-e", "stderr")
	h.Eventually(t, func() error {
		conn, err := net.Dial("tcp", addr)
		if err != nil {
			return err
		}
		return conn.Close()
	})
	w.addr = addr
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
