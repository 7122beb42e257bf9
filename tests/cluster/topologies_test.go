package cluster

import (
	"os"
	"strings"
	"testing"

	h "cuttle.dev/tests/harness"
)

// rolloutValues saves time on our own node, which has no load balancer to wait for.
func rolloutValues() string {
	if os.Getenv("CUTTLE_TEST_NODE") == "" {
		return ""
	}
	return "rollout: {minReadySeconds: 0, preStopSleepSeconds: 2}\n"
}

// TestEdge has the chart's default topology, with shared and dedicated Gateways side by side.
func TestEdge(t *testing.T) {
	in := newInstall(t, rolloutValues()+"operator: {installation: {certificates: {propagationDelay: 5s}}}\nproxy: {workers: 2}\n"+
		"agent: {args: [--liveness-seconds=15]}")
	shared := in.serve("shared", "")
	in.run("serves", func(in *install) { in.wantServed(shared, "agent proxy") })

	in.run("disruptions", func(in *install) { failNoRequest(in, shared) })
	in.run("credentials", credentialsOpenOneGatewayAlone)
	in.run("ownership", func(in *install) { usersObjectsAndFieldsStay(in, shared) })
	// This one changes a Service of the release, so no upgrade can follow it.
	in.run("follower", proxyOfAFollowerIsProgrammed)
}

func TestColocated(t *testing.T) {
	in := newInstall(t, rolloutValues()+"topology: colocated\nreplicas: 1\nproxy: {workers: 2}")
	in.wantServed(in.serve("shared", ""), "agent")
}

func TestAgentAlone(t *testing.T) {
	in := newInstall(t, rolloutValues()+"topology: agent\nreplicas: 1")
	own := in.serve("own", "")
	in.wantServed(own, "agent")
	h.Equal(t, "the Gateway's pods", len(in.pods(in.tenant, labelOf(own))), 1)

	in.run("uninstall", func(in *install) {
		load, agents := in.startLoad(own.url(80)), in.agents()
		h.Run(in, "helm", "uninstall", "cuttle", "--namespace", in.system, "--wait")
		in.awaitGone(in.system, agents)
		load.Stop()
	})
}

// wantServed requires HTTPS beside the HTTP that serve saw, and the snapshot through port-forward.
func (in *install) wantServed(g gateway, containers string) {
	pod := in.agents()[0]
	h.Equal(in, "the containers", in.field(in.system, "pod/"+pod, "{.spec.containers[*].name}"), containers)

	for _, version := range []h.Version{h.HTTP1, h.HTTP2} {
		client := h.NewClient(in, h.ClientOptions{Version: version, TLS: in.ca.ClientConfig("shop.example"), Addr: g.address + ":443"})
		echo := client.Get("https://shop.example/" + g.name).Want(200).Body
		h.Contains(in, "the request, after the config file's script", echo, "X-From-Rhai")
	}
	last := containers[strings.LastIndex(containers, " ")+1:]
	h.Contains(in, "the proxy's version", in.Kubectl("exec", "--namespace", in.system, pod, "--container", last, "--", "cuttle-proxy", "--version"),
		"BoringSSL")

	h.Contains(in, "the snapshot", in.inspect(pod, "GetSnapshot"), `"/`+g.name+`"`, in.tenant)
	in.Kubectl("wait", "cuttlestatus", "--all", "--for", "condition=Available", "--timeout", h.Patience.String())
}
