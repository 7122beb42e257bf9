package inference

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	h "cuttle.dev/tests/harness"
)

// access is how an agent reaches the API server.
type access struct {
	server *url.URL
	roots  *x509.CertPool
	token  string
}

func accessTo(t *testing.T, cluster *h.Kubernetes) access {
	server, err := url.Parse(cluster.Kubectl("config", "view", "--output", "jsonpath={.clusters[0].cluster.server}"))
	h.Must(t, err)
	pem, err := os.ReadFile(filepath.Join(cluster.Dir, "pki/ca.crt"))
	h.Must(t, err)
	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM(pem)
	return access{server, roots, strings.TrimSpace(cluster.Kubectl("create", "token", "agent"))}
}

// front stands between an agent and the API server, and counts the calls about pods.
type front struct {
	kubeconfig             string
	podCalls, openPodCalls atomic.Int64
	// It answers as a server does whose API for ClusterTrustBundles is off.
	hidesBundles atomic.Bool
	// Done once it refuses pods, as a server does after the right to them has been withdrawn.
	podsAllowed context.Context
	refusePods  context.CancelFunc
}

func newFront(t *testing.T, access access) *front {
	transport := &http.Transport{TLSClientConfig: &tls.Config{RootCAs: access.roots}, ForceAttemptHTTP2: true, DisableCompression: true}
	t.Cleanup(transport.CloseIdleConnections)
	upstream := httputil.NewSingleHostReverseProxy(access.server)
	upstream.Transport, upstream.ErrorLog = transport, log.New(io.Discard, "", 0)

	f, ca := &front{}, h.NewCA(t)
	f.podsAllowed, f.refusePods = context.WithCancel(context.Background())
	server := h.NewBackendWith(t, "front", h.BackendOptions{TLS: ca.Issue(h.PodIP).ServerConfig(), Handler: func(w http.ResponseWriter, r *http.Request) {
		if f.hidesBundles.Load() && strings.HasPrefix(r.URL.Path, "/apis/certificates.k8s.io/v1beta1") {
			http.NotFound(w, r)
			return
		}
		if strings.HasSuffix(r.URL.Path, "/pods") {
			if f.podsAllowed.Err() != nil {
				http.Error(w, "forbidden", http.StatusForbidden)
				return
			}
			call, end := context.WithCancel(r.Context())
			defer end()
			defer context.AfterFunc(f.podsAllowed, end)()
			r = r.WithContext(call)
			f.podCalls.Add(1)
			f.openPodCalls.Add(1)
			defer f.openPodCalls.Add(-1)
		}
		upstream.ServeHTTP(w, r)
	}})
	caFile, _ := ca.Files()
	f.kubeconfig = h.WriteFile(t, t.TempDir(), "kubeconfig", fmt.Sprintf(`
current-context: test
contexts: [{name: test, context: {cluster: test, user: test, namespace: cuttle-system}}]
clusters: [{name: test, cluster: {server: "https://%s", certificate-authority: %q}}]
users: [{name: test, user: {token: %s}}]
`, server.Addr, caFile, access.token))
	return f
}

func (s *scene) awaitPodWatches(want int64) {
	s.Helper()
	h.Eventually(s, func() error {
		if got := s.front.openPodCalls.Load(); got != want {
			return fmt.Errorf("%d calls about pods are open, want %d", got, want)
		}
		return nil
	})
}
