package soak

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	h "cuttle.dev/tests/harness"
)

type kind struct{ name, apiVersion, plural string }

const gatewayAPI = "gateway.networking.k8s.io/v1"

var (
	serviceKind   = kind{"Service", "v1", "services"}
	secretKind    = kind{"Secret", "v1", "secrets"}
	sliceKind     = kind{"EndpointSlice", "discovery.k8s.io/v1", "endpointslices"}
	policyKind    = kind{"TrafficPolicy", "cuttle.dev/v1alpha1", "trafficpolicies"}
	httpRouteKind = kind{"HTTPRoute", gatewayAPI, "httproutes"}
	grpcRouteKind = kind{"GRPCRoute", gatewayAPI, "grpcroutes"}
	tcpRouteKind  = kind{"TCPRoute", gatewayAPI, "tcproutes"}
	tlsRouteKind  = kind{"TLSRoute", gatewayAPI, "tlsroutes"}
	udpRouteKind  = kind{"UDPRoute", gatewayAPI, "udproutes"}
)

// cluster is the API server. It is written to over HTTP, since a run of kubectl for each change
// would cost more than all of the traffic.
type cluster struct {
	*h.Kubernetes
	t      testing.TB
	addr   string
	client *h.Client
}

func startCluster(t testing.TB) *cluster {
	c := &cluster{Kubernetes: h.StartKubernetes(t), t: t}
	c.Apply(h.Run(t, h.AgentBinary(), "crd"))
	c.InstallGatewayAPI("standard")
	c.Apply(h.GatewayClassYAML)
	c.addr = strings.TrimPrefix(c.Kubectl("config", "view", "--output", "jsonpath={.clusters[0].cluster.server}"), "https://")

	roots := x509.NewCertPool()
	roots.AppendCertsFromPEM([]byte(c.read("pki/ca.crt")))
	admin, err := tls.X509KeyPair([]byte(c.read("pki/admin.crt")), []byte(c.read("pki/admin.key")))
	h.Must(t, err)
	c.client = h.NewClient(t, h.ClientOptions{TLS: &tls.Config{RootCAs: roots, Certificates: []tls.Certificate{admin}}})
	return c
}

func (c *cluster) read(file string) string {
	content, err := os.ReadFile(filepath.Join(c.Dir, file))
	h.Must(c.t, err)
	return string(content)
}

// kubeconfigThrough returns a kubeconfig that leads through a relay.
func (c *cluster) kubeconfigThrough(relay *h.Relay) string {
	return h.WriteFile(c.t, c.t.TempDir(), "kubeconfig",
		strings.Replace(c.read("kubeconfig"), c.addr, relay.Addr+"\n    tls-server-name: localhost", 1))
}

// write creates or replaces an object. members are those beside its metadata, in flow style.
// The labels tie an EndpointSlice to the Service of its name, and mark it as Kubernetes' own: a
// tenant's hand-written one may not name just any address.
func (c *cluster) write(k kind, name, members string) {
	c.call("PATCH", k, name+"?fieldManager=soak&force=true", fmt.Sprintf(
		"{apiVersion: %s, kind: %s, metadata: {name: %s, labels: {kubernetes.io/service-name: %[3]s, "+
			"endpointslice.kubernetes.io/managed-by: endpointslice-controller.k8s.io}}, %s}",
		k.apiVersion, k.name, name, members))
}

func (c *cluster) remove(k kind, name string) { c.call("DELETE", k, name, "") }

func (c *cluster) call(method string, k kind, name, body string) {
	root := "apis"
	if k.apiVersion == "v1" {
		root = "api"
	}
	url := fmt.Sprintf("https://%s/%s/%s/namespaces/default/%s/%s", c.addr, root, k.apiVersion, k.plural, name)
	// A server that has just started may not serve every kind yet.
	h.Eventually(c.t, func() error {
		response, err := c.client.Try(method, url, body, "Content-Type: application/apply-patch+yaml")
		if err == nil && response.Status >= http.StatusMultipleChoices {
			err = fmt.Errorf("%s %s: %d %s", method, url, response.Status, response.Body)
		}
		return err
	})
}
