// Tests cuttle-proxy's life: the snapshot protocol, swaps, draining and running out of room.
package lifecycle

import (
	"fmt"
	"net"
	"testing"

	h "cuttle.dev/tests/harness"
)

func TestMain(m *testing.M) { h.Main(m) }

// serving returns the resources, all of one name, that send a port's traffic to a backend.
func serving(name string, port int, backend *h.Backend) []h.Resource {
	return []h.Resource{h.Listener(name, port, "HTTP", ""), h.Forward(name, name), h.Cluster(name, ""),
		h.Endpoints(name, backend.Addr)}
}

func urlOf(port int) string { return "http://" + h.Local(port) }

func TestProxyIsReadyOnlyOnceAWholeSnapshotIsApplied(t *testing.T) {
	t.Parallel()
	proxy, port := h.NewProxy(t, h.ProxyOptions{}), h.NewPort()
	if hello := proxy.Stream.First.Hello; hello.Name == "" || hello.Build == "" {
		t.Errorf("the hello is %+v", hello)
	}
	probes := func() []int { return []int{proxy.Probe("/livez"), proxy.Probe("/startupz"), proxy.Probe("/readyz")} }
	for _, resource := range serving("a", port, h.NewBackend(t, "a")) {
		proxy.Stream.Send(`epoch: "test" version: 1 more: true`, resource)
	}
	proxy.AwaitProbe("/livez", 200)
	h.Equal(t, "probes before the last chunk", probes(), []int{200, 503, 503})
	h.Must(t, h.Refuses(h.Local(port)))

	proxy.Stream.Send(`epoch: "test" version: 1`, h.Settings(h.QuickStop))
	h.Equal(t, "epoch", proxy.Stream.AwaitAck(1).Epoch, "test")
	h.Equal(t, "probes", probes(), []int{200, 200, 200})
	h.Get(t, urlOf(port)).Want(200)
}

func TestEveryWorkerHoldsAVersionOnceItIsAcked(t *testing.T) {
	t.Parallel()
	backends := []*h.Backend{h.NewBackend(t, "even"), h.NewBackend(t, "odd")}
	gateway := h.Site{ProxyOptions: h.ProxyOptions{Workers: 4}}.Start(t, backends[0].Addr)
	var clients []*h.Conn
	for range 16 {
		clients = append(clients, h.Dial(t, gateway.Addr))
	}
	for i := range 20 {
		gateway.Apply(h.Endpoints("site", backends[i%2].Addr))
		for _, client := range clients {
			h.Equal(t, "backend", client.Get("/").Backend(), backends[i%2].Name)
		}
	}
}

func TestUpdateThatBreaksTheProtocolIsNackedAndChangesNothing(t *testing.T) {
	for name, messages := range map[string][]string{
		"gap":                    {`epoch: "test" version: 3 base_version: 2`},
		"delta of another epoch": {`epoch: "other" version: 2 base_version: 1`},
		"version that stays":     {`epoch: "test" version: 1 base_version: 1`},
		"chunks that disagree":   {`epoch: "test" version: 2 base_version: 1 more: true`, `epoch: "test" version: 3 base_version: 1`},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			old, next := h.NewBackend(t, "old"), h.NewBackend(t, "next")
			gateway := h.Site{}.Start(t, old.Addr)
			for _, message := range messages {
				gateway.Stream.Send(message, h.Endpoints("site", next.Addr))
			}
			if answer := gateway.Stream.Next(); answer.Nack == nil || answer.Nack.Message == "" {
				t.Fatalf("got ACK %+v, want a NACK with a reason", answer.Ack)
			}
			h.Equal(t, "backend after the NACK", h.Get(t, gateway.URL).Backend(), "old")

			gateway.Stream.Send(`epoch: "test" version: 4`, append(serving("site", gateway.Port, next), h.Settings(h.QuickStop))...)
			gateway.Stream.AwaitAck(4)
			h.Equal(t, "backend after the resync", h.Get(t, gateway.URL).Backend(), "next")
		})
	}
}

func TestNewEpochReplacesEverythingAndKeepsConnections(t *testing.T) {
	t.Parallel()
	old, next := h.NewBackend(t, "old"), h.NewBackend(t, "next")
	gone := h.NewPort()
	gateway := h.Site{Others: serving("gone", gone, old)}.Start(t, old.Addr)
	client := h.Dial(t, gateway.Addr)
	client.Get("/").Want(200)

	gateway.Stream.Send(`epoch: "test" version: 2 base_version: 1 more: true`, h.Endpoints("site"))
	gateway.Stream.Close()
	stream := gateway.Agent.Accept()
	h.Equal(t, "backend after half an update", client.Get("/").Backend(), "old")

	stream.Send(`epoch: "second" version: 1`, append(serving("site", gateway.Port, next), h.Settings(h.QuickStop))...)
	h.Equal(t, "epoch", stream.AwaitAck(1).Epoch, "second")
	h.Equal(t, "backend", client.Get("/").Backend(), "next")
	h.Must(t, h.Refuses(h.Local(gone)))
}

func failures(ack *h.Ack) map[string]string {
	reasons := map[string]string{}
	for _, failure := range ack.Failures {
		reasons[failure.Key.Name] = failure.Reason
	}
	return reasons
}

func TestPortInUseFailsAloneAndHealsWhenItFreesUp(t *testing.T) {
	t.Parallel()
	backend, taken := h.NewBackend(t, "a"), h.NewPort()
	squatter, err := net.Listen("tcp", fmt.Sprint(":", taken))
	h.Must(t, err)
	defer squatter.Close()
	gateway := h.Site{}.Start(t, backend.Addr)

	ack := gateway.Offer(serving("taken", taken, backend)...)
	h.Equal(t, "failures", failures(ack), map[string]string{"taken": "REASON_PORT_UNAVAILABLE"})
	h.Equal(t, "failures after an unrelated update", failures(gateway.Offer(h.Endpoints("unused"))), failures(ack))
	h.Get(t, gateway.URL).Want(200)

	squatter.Close()
	h.Equal(t, "failures once the port is free", failures(gateway.Stream.AwaitAck(gateway.Version)), map[string]string{})
	h.Get(t, urlOf(taken)).Want(200)
}

// SO_REUSEPORT alone would let the second proxy take half of the first one's traffic in silence.
func TestPortOfAnotherProxyIsInUse(t *testing.T) {
	t.Parallel()
	first := h.Site{}.Start(t, h.NewBackend(t, "first").Addr)
	ack := h.NewProxy(t, h.ProxyOptions{}).Offer(serving("second", first.Port, h.NewBackend(t, "second"))...)
	h.Equal(t, "failures", failures(ack), map[string]string{"second": "REASON_PORT_UNAVAILABLE"})
}

func TestBadResourcesFailAloneAndAreListed(t *testing.T) {
	t.Parallel()
	gateway := h.Site{}.Start(t, h.NewBackend(t, "a").Addr)
	bad := []h.Resource{
		h.Listener("foreign", h.NewPort(), "HTTP", `addresses: "192.0.2.1"`),
		h.Listener("no-tls", h.NewPort(), "HTTPS", ""),
		h.Listener("bad-cidr", h.NewPort(), "HTTP", `clients {forwarded_headers_from: "10.0.0.0/33"}`),
		h.Route("bad-regex", `attachments {listener: "site"} rules {matches {path_regex: "("}`+h.To("site")+"}"),
		h.Listener("bad-pem", h.NewPort(), "HTTPS", `tls {certificates: "bad-pem"}`),
		h.Secret("bad-pem", "not PEM", "not PEM"),
	}
	h.Equal(t, "failures", failures(gateway.Offer(bad...)), map[string]string{"foreign": "REASON_ADDRESS_UNAVAILABLE",
		"no-tls": "REASON_INVALID", "bad-cidr": "REASON_INVALID", "bad-regex": "REASON_INVALID", "bad-pem": "REASON_INVALID"})
	h.Get(t, gateway.URL).Want(200)
	for i := range bad {
		bad[i] = bad[i].Removed()
	}
	gateway.Apply(bad...)
}

func TestListenersComeAndGoWithoutTouchingOtherConnections(t *testing.T) {
	t.Parallel()
	backend, port := h.NewBackend(t, "a"), h.NewPort()
	gateway := h.Site{}.Start(t, backend.Addr)
	kept := h.Dial(t, gateway.Addr)
	load := h.StartHTTPLoad(t, "POST", gateway.URL, h.ClientOptions{})
	for range 10 {
		extra := serving("extra", port, backend)
		sibling := h.Listener("sibling", gateway.Port, "HTTP", `hostname: "sibling.test"`)
		gateway.Apply(append(extra, sibling)...)
		visitor := h.Dial(t, h.Local(port))
		visitor.Get("/").Want(200)

		gateway.Apply(extra[0].Removed(), extra[1].Removed(), sibling.Removed())
		h.Must(t, h.Refuses(h.Local(port)))
		visitor.ExpectClosed()
		kept.Get("/").Want(200)
	}
	load.Stop()
}

func TestRequestInFlightOutlivesItsListener(t *testing.T) {
	t.Parallel()
	backend := h.Listen(t)
	gateway := h.Site{}.Start(t, backend.Addr)
	client := h.Dial(t, gateway.Addr).Send(h.Head("GET / HTTP/1.1"))
	server := backend.Accept()
	server.Head()
	gateway.Apply(h.Listener("site", 0, "HTTP", "").Removed(), h.Route("site", "").Removed(),
		h.Cluster("site", "").Removed(), h.Endpoints("site").Removed())
	server.Send(h.OK("finished"))
	h.Equal(t, "body", client.Response().Want(200).Body, "finished")
	client.ExpectClosed()
}

func TestListenerBindsOnlyItsAddresses(t *testing.T) {
	t.Parallel()
	gateway := h.Site{Listener: `addresses: ["10.9.0.2", "::1"]`}.Start(t, h.NewBackend(t, "a").Addr)
	h.Get(t, fmt.Sprint("http://10.9.0.2:", gateway.Port)).Want(200)
	h.Get(t, fmt.Sprint("http://[::1]:", gateway.Port)).Want(200)
	h.Must(t, h.Refuses(gateway.Addr))
}

func TestProxyTrustsOnlyItsAgentAndFollowsARotatedCA(t *testing.T) {
	t.Parallel()
	gateway := h.Site{}.Start(t, h.NewBackend(t, "a").Addr)
	load := h.StartHTTPLoad(t, "POST", gateway.URL, h.ClientOptions{})
	ca := h.NewCA(t)
	h.WriteProxyCredentials(t, gateway.Agent.TLSDir, ca, ca.Issue(h.ProxyName))
	for name, impostor := range map[string]*h.Cert{
		"another CA's certificate": h.NewCA(t).Issue(h.AgentName),
		"a proxy's certificate":    ca.Issue(h.ProxyName, "127.0.0.1", "localhost"),
	} {
		gateway.Agent.Restart(ca, impostor)
		gateway.Agent.AwaitDials(2)
		h.Equal(t, "streams to an agent with "+name, gateway.Agent.Waiting(), 0)
	}
	gateway.Agent.Restart(ca, ca.Issue(h.AgentName))
	gateway.Agent.Accept()
	load.Stop()
}
