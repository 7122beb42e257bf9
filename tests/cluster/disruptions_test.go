package cluster

import (
	"os"
	"strings"
	"sync/atomic"
	"time"

	h "cuttle.dev/tests/harness"
)

// failNoRequest keeps a shared and a dedicated Gateway under load through each kind of disruption.
func failNoRequest(in *install, shared gateway) {
	own := in.serve("own", "isolation: dedicated, pod: {workers: 2}")
	defer in.Kubectl("delete", "--namespace", in.tenant, "gateway/own")
	underLoad := func(name string, disrupt func(*install)) {
		in.run(name, func(in *install) {
			// The edge Service has port 8080 only as long as the operator's entry stays in it.
			load := in.startLoad(shared.url(80), shared.url(8080), own.url(80))
			disrupt(in)
			in.awaitNewRoute(shared)
			in.awaitNewRoute(own)
			load.Stop()
		})
	}

	underLoad("rolling restart of the backend", func(in *install) {
		defer in.awaitGone(in.tenant, in.pods(in.tenant, "app=backend"))
		in.Kubectl("rollout", "restart", "--namespace", in.tenant, "deployment/backend")
	})
	underLoad("agents that keep dying", killEveryAgentAgainAndAgain)
	underLoad("agent crash", crashTheLeader)
	underLoad("rotation of the CA", func(in *install) { rotateCA(in, own) })
	// New agents also make the dedicated proxy dial again, which it can do only if it has the new CA.
	underLoad("helm upgrade", func(in *install) {
		defer in.awaitGone(in.system, in.agents())
		in.helm("upgrade", "--set", "config.gateway.shutdown_timeout=25s")
	})
	underLoad("rolling restart of the gateways", func(in *install) {
		defer in.awaitGone(in.system, in.agents())
		defer in.awaitGone(in.tenant, in.pods(in.tenant, labelOf(own)))
		in.Kubectl("rollout", "restart", "--namespace", in.system, "deployment/cuttle")
		in.Kubectl("rollout", "restart", "--namespace", in.tenant, "deployment/own-cuttle")
	})
}

// startLoad sends POSTs, which no client or proxy sends twice, over HTTP/1.1 with and without
// keep-alive and over HTTP/2. It is paced, since the node may share this machine.
func (in *install) startLoad(urls ...string) *h.Load {
	clients := []*h.Client{
		in.newClient(h.ClientOptions{}),
		in.newClient(h.ClientOptions{NoKeepAlive: true}),
		in.newClient(h.ClientOptions{Version: h.HTTP2}),
	}
	var turns atomic.Int64
	return h.StartLoad(in, 6, func() error {
		time.Sleep(15 * time.Millisecond)
		turn := int(turns.Add(1))
		return h.HasStatus(200)(clients[turn%3].Try("POST", urls[turn/3%len(urls)], "load"))
	})
}

func (in *install) awaitGone(namespace string, pods []string) {
	in.Helper()
	in.Kubectl(append([]string{"wait", "--namespace", namespace, "--for", "delete", "--timeout", h.Patience.String(), "pods"}, pods...)...)
}

// leader returns the pod that holds the agents' Lease, and another.
func (in *install) leader() (leader, follower string) {
	in.Helper()
	h.Eventually(in, func() error {
		leader, follower = "", ""
		holder := in.field(in.system, "lease/cuttle-"+class, "{.spec.holderIdentity}")
		for _, pod := range in.agents() {
			if strings.HasPrefix(holder, pod) {
				leader = pod
			} else {
				follower = pod
			}
		}
		return check(leader != "" && follower != "", "the Lease's holder %q is not one of two pods", holder)
	})
	return leader, follower
}

// ownNode returns the folder of the node, or skips a test that kills processes on it.
func (in *install) ownNode() string {
	node := os.Getenv("CUTTLE_TEST_NODE")
	if node == "" {
		in.Skip("only the node can kill a container's processes, and this node is not ours")
	}
	return node
}

// From the second death on, the kubelet would hold a container in CrashLoopBackOff.
func killEveryAgentAgainAndAgain(in *install) {
	node, pods := in.ownNode(), in.agents()
	readiness := func() string {
		return in.Kubectl(append([]string{"get", "pods", "--namespace", in.system, "--output",
			`jsonpath={..conditions[?(@.type=="Ready")]} {..restartCount}`}, pods...)...)
	}
	before := readiness()
	for deaths, signal := range []string{"KILL", "SEGV", "STOP", "KILL", "KILL"} {
		for _, pod := range pods {
			container := in.field(in.system, "pod/"+pod, `{.status.containerStatuses[?(@.name=="agent")].containerID}`)
			h.Run(in, os.Getenv("CUTTLE_MINICLUSTER"), "signal", node, container, signal)
		}
		for _, pod := range pods {
			h.Eventually(in, func() error {
				log := in.Kubectl("logs", "--namespace", in.system, pod, "--container", "agent")
				return check(strings.Count(log, "published the first snapshot") >= deaths+2, "%s has no agent since SIG%s", pod, signal)
			})
		}
	}
	h.Equal(in, "the pods' Ready conditions, with their times, and their restarts", readiness(), before)
}

// crashTheLeader kills its whole container, which takes that pod out of the Service for a moment.
func crashTheLeader(in *install) {
	node := in.ownNode()
	leader, _ := in.leader()
	const agent, proxy = `.status.containerStatuses[?(@.name=="agent")]`, `.status.containerStatuses[?(@.name=="proxy")]`
	h.Run(in, os.Getenv("CUTTLE_MINICLUSTER"), "kill", node, in.field(in.system, "pod/"+leader, "{"+agent+".containerID}"))
	in.AwaitField("{"+agent+".lastState.terminated.exitCode} {"+agent+".ready} {"+proxy+".restartCount}", "137 true 0",
		"--namespace", in.system, "pod/"+leader)
}

func rotateCA(in *install, own gateway) {
	const bundle, certificate = `{.data.ca\.crt}`, `{.data.tls\.crt}`
	oldCA := strings.TrimSpace(in.field(in.tenant, "configmap/own-cuttle", bundle))
	oldCertificate := in.field(in.system, "secret/cuttle-agent-tls", certificate)
	in.Kubectl("delete", "--namespace", in.system, "secret/cuttle-ca")
	h.Eventually(in, func() error {
		return check(!strings.Contains(in.field(in.tenant, "configmap/own-cuttle", bundle), oldCA), "the old CA is still trusted")
	})
	if in.field(in.system, "secret/cuttle-agent-tls", certificate) == oldCertificate {
		in.Error("the agents' certificate is still from the old CA")
	}
	// This makes the kubelet update the pod's volumes now, and not within a minute or two.
	in.Kubectl("annotate", "pods", "--namespace", in.tenant, "--selector", labelOf(own), "rotated=true")
}
