package agent

import (
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"

	h "cuttle.dev/tests/harness"
	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/status"
)

// startWithOwnCA starts an agent whose --tls-dir the user has filled.
func startWithOwnCA(s *site, ca *h.Cert) (agent *h.Server, discovery string) {
	discovery, dir, own := h.Local(h.NewPort()), s.t.TempDir(), ca.Issue(h.AgentName)
	h.WriteFile(s.t, dir, "ca.crt", ca.PEM)
	h.WriteFile(s.t, dir, "agent.crt", own.PEM)
	h.WriteFile(s.t, dir, "agent.key", own.KeyPEM)
	return h.StartAgent(s.t, "--manifests", s.dir, "--proxy", "external", "--discovery", discovery, "--tls-dir", dir), discovery
}

func issuedFor(ca *h.Cert, name string) credentials.TransportCredentials {
	config := ca.ClientConfig(h.AgentName)
	config.Certificates = append(config.Certificates, ca.Issue(name).KeyPair())
	return credentials.NewTLS(config)
}

func TestTheUsersCAAdmitsProxiesAndNoOtherService(t *testing.T) {
	ca := h.NewCA(t)
	_, discovery := startWithOwnCA(newSite(t), ca)
	_, err := subscribe(t, discovery, issuedFor(ca, "billing.example"))
	h.Equal(t, "the answer to another service", status.Code(err), codes.PermissionDenied)
	_, err = subscribe(t, discovery, issuedFor(ca, h.ProxyName))
	h.Must(t, err)
}

func TestAProxyThatIgnoresUnknownFieldsIsTurnedAway(t *testing.T) {
	ca := h.NewCA(t)
	agent, discovery := startWithOwnCA(newSite(t), ca)
	conn, err := grpc.NewClient(discovery, grpc.WithTransportCredentials(issuedFor(ca, h.ProxyName)))
	h.Must(t, err)
	defer conn.Close()
	stream, err := conn.NewStream(h.Context(t), &grpc.StreamDesc{ClientStreams: true, ServerStreams: true}, "/cuttle.v1.Discovery/Subscribe")
	h.Must(t, err)

	// As 0.1.0 sends it: field 1, with a name and a list of capabilities.
	hello := h.NewMessage(t, "ProxyMessage", "")
	hello.SetUnknown([]byte("\x0a\x09\x0a\x03old\x1a\x02\x01\x02"))
	h.Must(t, stream.SendMsg(hello))
	refusal := status.Convert(stream.RecvMsg(h.NewMessage(t, "Update", "")))
	h.Equal(t, "the answer", refusal.Code(), codes.FailedPrecondition)
	h.Contains(t, "its message", refusal.Message(), "too old", "upgraded")
	h.Equal(t, "proxies", agent.Metric("cuttle_agent_proxies"), 0)
}

func TestAThousandProxiesNeedNoThreadEach(t *testing.T) {
	const proxies = 1000
	s, ca := newSite(t), h.NewCA(t)
	agent, discovery := startWithOwnCA(s, ca)
	conn, err := grpc.NewClient(discovery, grpc.WithTransportCredentials(issuedFor(ca, h.ProxyName)))
	h.Must(t, err)
	defer conn.Close()

	receive := func(stream grpc.ClientStream) (epoch, text string) {
		update := h.NewMessage(t, "Update", "")
		h.Must(t, stream.RecvMsg(update))
		return update.Get(update.Descriptor().Fields().ByName("epoch")).String(), update.String()
	}
	var streams []grpc.ClientStream
	for range proxies {
		stream, err := conn.NewStream(h.Context(t), &grpc.StreamDesc{ClientStreams: true, ServerStreams: true}, "/cuttle.v1.Discovery/Subscribe")
		h.Must(t, err)
		h.Must(t, stream.SendMsg(h.NewMessage(t, "ProxyMessage", `hello {name: "test"}`)))
		streams = append(streams, stream)
	}
	for _, stream := range streams {
		epoch, _ := receive(stream)
		h.Must(t, stream.SendMsg(h.NewMessage(t, "ProxyMessage", fmt.Sprintf("ack {epoch: %q version: 1}", epoch))))
	}
	s.write("app.yaml", route("app", "blue"))
	for _, stream := range streams {
		_, text := receive(stream)
		h.Contains(t, "the delta", text, "/app")
	}

	h.Equal(t, "proxies", agent.Metric("cuttle_agent_proxies"), proxies)
	threads, err := os.ReadDir(fmt.Sprintf("/proc/%d/task", agent.PID()))
	h.Must(t, err)
	if len(threads) > proxies/4 {
		t.Errorf("the agent has %d threads", len(threads))
	}
}

func TestGrpcurlReadsASnapshotLargerThanItsMessageLimit(t *testing.T) {
	const routes = 1500
	s := newSite(t)
	var yaml strings.Builder
	for i := range routes {
		yaml.WriteString(h.ObjectYAML("HTTPRoute", fmt.Sprint("route-", i), fmt.Sprintf(
			"parentRefs: [{name: edge}], rules: [{matches: [{headers: [{name: a, value: v%d%s}]}]}]", i, strings.Repeat("x", 3000))))
	}
	s.write("routes.yaml", yaml.String())

	found := 0
	for output := json.NewDecoder(strings.NewReader(h.StartAgent(t, "--manifests", s.dir).CallInspect("GetSnapshot"))); ; {
		var update struct{ Resources []struct{ Route *struct{} } }
		err := output.Decode(&update)
		if err == io.EOF {
			break
		}
		h.Must(t, err)
		for _, resource := range update.Resources {
			if resource.Route != nil {
				found++
			}
		}
	}
	h.Equal(t, "routes", found, routes)
}
