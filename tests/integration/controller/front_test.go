package controller

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	h "cuttle.dev/tests/harness"
)

// front stands between an agent and the real API server. It records what passes, and can answer in
// the server's place to cause what a server does too seldom to wait for.
type front struct {
	t        testing.TB
	addr     string
	ca       *h.Cert
	cert     atomic.Pointer[tls.Certificate]
	upstream *httputil.ReverseProxy

	mutex     sync.Mutex
	calls     []*call
	conns     map[net.Conn]bool
	intercept interceptor
}

// interceptor returns true if it has dealt with the request.
type interceptor func(http.ResponseWriter, *http.Request) bool

type call struct {
	method string
	url    url.URL
	at     time.Time
	// It asks for metadata alone, as a check for guards does.
	metadata bool
	// Of the answer, so far.
	status, bytes atomic.Int64
}

func (s *scene) apiServer() string {
	return s.Kubectl("config", "view", "--output", "jsonpath={.clusters[0].cluster.server}")
}

func (s *scene) apiServerCA() string {
	pem, err := os.ReadFile(filepath.Join(s.Dir, "pki/ca.crt"))
	h.Must(s, err)
	return string(pem)
}

func (s *scene) newFront() *front {
	target, err := url.Parse(s.apiServer())
	h.Must(s, err)
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM([]byte(s.apiServerCA()))
	transport := &http.Transport{TLSClientConfig: &tls.Config{RootCAs: roots}, ForceAttemptHTTP2: true, DisableCompression: true}
	quiet := log.New(io.Discard, "", 0)

	f := &front{t: s, conns: map[net.Conn]bool{}, upstream: httputil.NewSingleHostReverseProxy(target)}
	f.upstream.Transport, f.upstream.ErrorLog = transport, quiet
	f.useCA(h.NewCA(s))
	listener, err := tls.Listen("tcp", h.Local(h.NewPort()), &tls.Config{
		SessionTicketsDisabled: true, // a resumed session would hide a change of certificate
		GetCertificate:         func(*tls.ClientHelloInfo) (*tls.Certificate, error) { return f.cert.Load(), nil },
	})
	h.Must(s, err)
	f.addr = listener.Addr().String()
	server := &http.Server{Handler: f, ErrorLog: quiet, ConnState: func(conn net.Conn, state http.ConnState) {
		f.mutex.Lock()
		defer f.mutex.Unlock()
		f.conns[conn] = state != http.StateClosed
	}}
	go server.Serve(listener)
	s.Cleanup(func() {
		server.Close()
		transport.CloseIdleConnections()
	})
	return f
}

func (f *front) useCA(ca *h.Cert) {
	pair := ca.Issue("127.0.0.1", "api.example").KeyPair()
	f.ca = ca
	f.cert.Store(&pair)
}

func (f *front) kubeconfig(token string) string {
	return writeKubeconfig(f.t, fmt.Sprintf("server: 'https://%s', certificate-authority-data: %s", f.addr, encode(f.ca.PEM)),
		"token: "+strings.TrimSpace(token))
}

func (f *front) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	c := &call{method: r.Method, url: *r.URL, at: time.Now(), metadata: strings.Contains(r.Header.Get("Accept"), "PartialObjectMetadata")}
	f.mutex.Lock()
	f.calls = append(f.calls, c)
	intercept := f.intercept
	f.mutex.Unlock()
	if w := (recorder{w, c}); intercept == nil || !intercept(w, r) {
		f.upstream.ServeHTTP(w, r)
	}
}

// set shows every request from now on to intercept first. It may be nil.
func (f *front) set(intercept interceptor) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	f.intercept = intercept
}

// cut closes every open connection.
func (f *front) cut() {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	for conn, open := range f.conns {
		if open {
			conn.(*tls.Conn).NetConn().Close()
		}
	}
}

// seen returns the calls whose "METHOD /path?query" holds every part.
func (f *front) seen(parts ...string) (calls []*call) {
	f.mutex.Lock()
	defer f.mutex.Unlock()
	for _, c := range f.calls {
		if holdsAll(c.method+" "+c.url.RequestURI(), parts) {
			calls = append(calls, c)
		}
	}
	return calls
}

// wholeLists counts the lists of routes that bring whole objects.
func (f *front) wholeLists() (count int) {
	for _, c := range f.seen(routeLists) {
		if !c.metadata {
			count++
		}
	}
	return count
}

// await waits until seen returns n calls or more.
func (f *front) await(n int, parts ...string) (calls []*call) {
	f.t.Helper()
	h.Eventually(f.t, func() error {
		if calls = f.seen(parts...); len(calls) < n {
			return fmt.Errorf("saw %d calls with %q, want %d", len(calls), parts, n)
		}
		return nil
	})
	return calls
}

// statusWrites leaves out the classes that other scenarios make, since every agent answers for those.
func (f *front) statusWrites() (count int) {
	for _, c := range f.seen("/status") {
		if !strings.Contains(c.url.Path, "/gatewayclasses/scene-") {
			count++
		}
	}
	return count
}

func holdsAll(text string, parts []string) bool {
	for _, part := range parts {
		if !strings.Contains(text, part) {
			return false
		}
	}
	return true
}

// on intercepts the requests whose "METHOD /path?query" holds part.
func on(part string, answer http.HandlerFunc) interceptor {
	return func(w http.ResponseWriter, r *http.Request) bool {
		matches := strings.Contains(r.Method+" "+r.URL.RequestURI(), part)
		if matches {
			answer(w, r)
		}
		return matches
	}
}

// once is on, for the first such request only.
func once(part string, answer http.HandlerFunc) interceptor {
	var done atomic.Bool
	return func(w http.ResponseWriter, r *http.Request) bool {
		matches := strings.Contains(r.Method+" "+r.URL.RequestURI(), part) && done.CompareAndSwap(false, true)
		if matches {
			answer(w, r)
		}
		return matches
	}
}

func statusJSON(code int) string {
	return fmt.Sprintf(`{"kind":"Status","apiVersion":"v1","status":"Failure","message":"injected","code":%d}`, code)
}

func fail(code int) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(code)
		io.WriteString(w, statusJSON(code))
	}
}

// send answers a watch with one event, and ends it.
func send(kind, object string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, "{\"type\":%q,\"object\":%s}\n", kind, object)
	}
}

type recorder struct {
	http.ResponseWriter
	call *call
}

func (r recorder) WriteHeader(status int) {
	r.call.status.Store(int64(status))
	r.ResponseWriter.WriteHeader(status)
}

func (r recorder) Write(data []byte) (int, error) {
	r.call.bytes.Add(int64(len(data)))
	return r.ResponseWriter.Write(data)
}

func (r recorder) Unwrap() http.ResponseWriter { return r.ResponseWriter }

func (r recorder) Flush() { http.NewResponseController(r.ResponseWriter).Flush() }
