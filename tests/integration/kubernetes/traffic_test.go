// Tests the whole path, from a real API server to real traffic.
package kubernetes

import (
	"testing"

	h "cuttle.dev/tests/harness"
)

func TestMain(m *testing.M) { h.Main(m) }

func TestTrafficFollowsCreateEditAndDelete(t *testing.T) {
	cluster := h.StartKubernetes(t)
	cluster.InstallGatewayAPI("standard")
	cluster.Apply(h.GatewayClassYAML)

	t.Run("colocated", func(t *testing.T) {
		h.StartAgent(t, "--kubeconfig", cluster.Kubeconfig)
		createEditDelete(t, cluster.For(t))
	})
	t.Run("two processes", func(t *testing.T) {
		h.StartPair(t, "--kubeconfig", cluster.Kubeconfig)
		createEditDelete(t, cluster.For(t))
	})
}

func createEditDelete(t *testing.T, cluster *h.Kubernetes) {
	blue, green, moved := h.NewBackend(t, "blue"), h.NewBackend(t, "green"), h.NewBackend(t, "moved")
	port := h.NewPort()
	url := "http://" + h.Local(port)
	gateway := h.GatewayYAML("edge", h.HTTPListener(port))
	services := h.ServiceYAML("blue", blue.Addr) + h.ServiceYAML("green", green.Addr)
	route := h.HTTPRouteYAML("app", "edge", "/app", "blue")
	t.Cleanup(func() { cluster.Delete(gateway + services + route) })

	cluster.Apply(gateway)
	h.Await(t, h.HasStatus(404), url+"/app")

	cluster.Apply(route)
	h.Await(t, h.HasStatus(500), url+"/app") // its Service is missing

	cluster.Apply(services)
	h.Await(t, h.ServedBy("blue"), url+"/app")

	load := h.StartHTTPLoad(t, "POST", url+"/app", h.ClientOptions{})
	cluster.Apply(h.HTTPRouteYAML("app", "edge", "/app", "green"))
	h.Await(t, h.ServedBy("green"), url+"/app")
	cluster.Apply(h.ServiceYAML("green", moved.Addr))
	h.Await(t, h.ServedBy("moved"), url+"/app")
	load.Stop()

	cluster.Kubectl("delete", "endpointslice", "green-0")
	h.Await(t, h.HasStatus(503), url+"/app")

	cluster.Delete(route)
	h.Await(t, h.HasStatus(404), url+"/app")

	cluster.Delete(gateway)
	h.Eventually(t, func() error { return h.Refuses(h.Local(port)) })
}
