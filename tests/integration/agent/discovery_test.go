package agent

import (
	"context"
	"crypto/tls"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	h "cuttle.dev/tests/harness"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/credentials/insecure"
	"google.golang.org/grpc/status"
)

// awaitInStep waits until the agent lists one proxy, which has applied the current version.
func awaitInStep(t *testing.T, agent *h.Server) (epoch string) {
	t.Helper()
	h.Eventually(t, func() error {
		var list struct {
			Epoch, Version string
			Proxies        []struct {
				AppliedVersion string `json:"applied_version"`
			}
		}
		h.Must(t, json.Unmarshal([]byte(agent.CallInspect("ListProxies")), &list))
		if epoch = list.Epoch; len(list.Proxies) != 1 || list.Proxies[0].AppliedVersion != list.Version {
			return fmt.Errorf("the agent lists %+v", list)
		}
		return nil
	})
	return epoch
}

func TestKillingTheAgentUnderLoadFailsNoRequestAndTheProxyResyncs(t *testing.T) {
	s := newSite(t)
	s.write("app.yaml", route("app", "blue")+route("old", "blue"))
	pair := h.StartPair(t, "--manifests", s.dir)
	first := awaitInStep(t, pair.Agent)
	load := h.StartHTTPLoad(t, "POST", s.url+"/app", h.ClientOptions{})

	pair.Agent.Kill()
	s.write("app.yaml", route("app", "green"))
	load.Await(200)
	h.Equal(t, "/readyz without an agent", pair.Proxy.Probe("/readyz"), 200)
	h.Equal(t, "backend without an agent", h.Get(t, s.url+"/old").Backend(), "blue")

	pair.StartAgent()
	h.Await(t, h.ServedBy("green"), s.url+"/app")
	h.Get(t, s.url+"/old").Want(404)
	if second := awaitInStep(t, pair.Agent); second == first {
		t.Errorf("both runs of the agent have the epoch %q", first)
	}
	s.write("app.yaml", route("app", "blue"))
	h.Await(t, h.ServedBy("blue"), s.url+"/app")
	load.Stop()
}

// subscribe says hello to an agent, and returns the first update.
func subscribe(t *testing.T, addr string, with credentials.TransportCredentials) (string, error) {
	t.Helper()
	conn, err := grpc.NewClient(addr, grpc.WithTransportCredentials(with))
	h.Must(t, err)
	defer conn.Close()
	ctx, cancel := context.WithCancel(h.Context(t))
	defer cancel()
	stream, err := conn.NewStream(ctx, &grpc.StreamDesc{ClientStreams: true, ServerStreams: true}, "/cuttle.v1.Discovery/Subscribe")
	if err != nil {
		return "", err
	}
	_ = stream.SendMsg(h.NewMessage(t, "ProxyMessage", `hello {name: "test"}`)) // RecvMsg gives the reason
	update := h.NewMessage(t, "Update", "")
	err = stream.RecvMsg(update)
	return update.String(), err
}

func TestProxyWithoutAValidCertificateGetsNothing(t *testing.T) {
	s := newSite(t)
	s.write("app.yaml", route("app", "blue"))
	discovery, tlsDir := h.Local(h.NewPort()), t.TempDir()
	agent := h.StartAgent(t, "--manifests", s.dir, "--proxy", "external", "--discovery", discovery, "--tls-dir", tlsDir)
	showing := func(certificates ...tls.Certificate) credentials.TransportCredentials {
		return credentials.NewTLS(&tls.Config{InsecureSkipVerify: true,
			GetClientCertificate: func(*tls.CertificateRequestInfo) (*tls.Certificate, error) {
				return &append(certificates, tls.Certificate{})[0], nil
			}})
	}
	issued := func(name string) tls.Certificate {
		pair, err := tls.LoadX509KeyPair(filepath.Join(tlsDir, name+".crt"), filepath.Join(tlsDir, name+".key"))
		h.Must(t, err)
		return pair
	}
	stranger := h.NewCA(t).Issue(h.ProxyName)
	for name, with := range map[string]credentials.TransportCredentials{
		"no TLS":               insecure.NewCredentials(),
		"no certificate":       showing(),
		"another CA's":         showing(stranger.KeyPair()),
		"the agent's own name": showing(issued("agent")),
	} {
		if update, err := subscribe(t, discovery, with); err == nil || status.Code(err) == codes.DeadlineExceeded {
			t.Errorf("with %s: got %q and error %v, want a refusal", name, update, err)
		}
	}
	if _, err := subscribe(t, agent.Inspect, insecure.NewCredentials()); status.Code(err) != codes.Unimplemented {
		t.Errorf("Discovery on the Inspect port gave error %v, want Unimplemented", err)
	}
	update, err := subscribe(t, discovery, showing(issued("proxy")))
	h.Must(t, err)
	h.Contains(t, "the update for a valid certificate", update, "/app")

	// The real proxy, until its files are put right.
	own := t.TempDir()
	adopt := func(name string) {
		content, err := os.ReadFile(filepath.Join(tlsDir, name))
		h.Must(t, err)
		h.WriteFile(t, own, name, string(content))
	}
	h.WriteProxyCredentials(t, own, stranger, stranger)
	adopt("ca.crt")
	proxy := h.LaunchProxy(t, discovery, own)
	proxy.AwaitOutput("no stream from the agent")
	proxy.AwaitProbe("/livez", 200)
	h.Equal(t, "/readyz", proxy.Probe("/readyz"), 503)
	h.Must(t, h.Refuses(h.Local(s.port)))
	adopt("proxy.key")
	adopt("proxy.crt")
	h.Await(t, h.ServedBy("blue"), s.url+"/app")
}

func TestProxyThatHearsNothingRedialsAndCatchesUp(t *testing.T) {
	s := newSite(t)
	s.write("app.yaml", route("app", "blue"))
	discovery, tlsDir := h.Local(h.NewPort()), t.TempDir()
	agent := h.StartAgent(t, "--manifests", s.dir, "--proxy", "external", "--discovery", discovery, "--tls-dir", tlsDir)
	link := h.NewRelay(t, discovery)
	proxy := h.LaunchProxy(t, link.Addr, tlsDir)
	proxy.AwaitProbe("/readyz", 200)

	link.Silence()
	s.write("app.yaml", route("app", "green"))
	h.Await(t, h.ServedBy("green"), s.url+"/app")
	awaitInStep(t, agent)
	if n := strings.Count(proxy.Output(), "connected to the agent"); n < 2 {
		t.Errorf("the proxy connected %d times", n)
	}
}
