package cluster

import (
	"net"
	"os"
	"testing"
	"time"

	h "cuttle.dev/tests/harness"
)

// The API server is the one program that a new node has listening.
const balancedAPIServer = `
apiVersion: v1
kind: Service
metadata: {name: late, namespace: default}
spec: {type: LoadBalancer, loadBalancerIP: 10.97.0.2, ports: [{port: 80}]}
---
apiVersion: discovery.k8s.io/v1
kind: EndpointSlice
metadata: {name: late, namespace: default, labels: {kubernetes.io/service-name: late}}
addressType: IPv4
ports: [{name: "", port: 6443}]
endpoints: [{addresses: [10.200.0.1]}]
`

// The other tests blame Cuttle for every failed request, so the node's network must lose none.
func TestTheNodeLosesNoConnectionToAService(t *testing.T) {
	if os.Getenv("CUTTLE_TEST_NODE") == "" {
		t.Skip("this test needs a node of our own: use tests/cluster/run")
	}
	connectFrom := func(port int) error {
		dialer := net.Dialer{LocalAddr: &net.TCPAddr{Port: port}, Timeout: 5 * time.Second}
		conn, err := dialer.Dial("tcp", "10.97.0.2:80")
		if err != nil {
			return err
		}
		return conn.Close()
	}
	const anyPort, earlyPort = 0, 20000
	if connectFrom(earlyPort) == nil {
		t.Fatal("an address without a Service took a connection")
	}
	cluster := (&h.Kubernetes{Dir: t.TempDir(), Kubeconfig: os.Getenv("KUBECONFIG")}).For(t)
	cluster.Apply(balancedAPIServer)
	defer cluster.Delete(balancedAPIServer)
	h.Eventually(t, func() error { return connectFrom(anyPort) })

	t.Run("from a port that tried too early", func(t *testing.T) {
		h.Must(t, connectFrom(earlyPort))
	})
	t.Run("when the first lookup misses", func(t *testing.T) {
		h.Run(t, "nft", "flush chain ip kube-proxy nat-output")
		defer h.Run(t, "nft", "add rule ip kube-proxy nat-output jump services")
		h.Must(t, connectFrom(anyPort))
	})
}
