package operator

import (
	"fmt"

	h "cuttle.dev/tests/harness"
)

// http3 returns a policy that turns HTTP/3 on or off for a Gateway.
func (s *scene) http3(gateway string, on bool) string {
	return fmt.Sprintf(`---
apiVersion: cuttle.dev/v1alpha1
kind: TrafficPolicy
metadata: {namespace: %s, name: %s}
spec: {targetRefs: [{kind: Gateway, name: %[2]s}], defaults: {clients: {http3: %t}}}
`, s.ns, gateway, on)
}

// awaitHTTP3 waits for a reason in the condition of an httpsListener, and returns the message.
func (s *scene) awaitHTTP3(gateway string, port int, reason string) string {
	s.Helper()
	keys := fmt.Sprintf("status listeners name=https-%d conditions type=cuttle.dev/HTTP3 ", port)
	s.await("gateways/"+gateway, keys+"reason", reason)
	return s.get("gateways/"+gateway, keys+"message")
}

func (s *scene) certificate() string { return h.NewCA(s).Issue("app.test").SecretYAML(s.in("tls")) }

func sharedHTTP3AsksForTheEdgesAddress(s *scene) {
	system, port, dns := s.at(home), h.NewPort(), h.NewPort()
	s.Apply(s.certificate() + s.http3("web", true) +
		h.GatewayYAML(s.in("web"), h.HTTPListener(h.NewPort()), httpsListener(port, "tls", "")) +
		h.GatewayYAML(s.in("dns"), udpListener(dns)))
	system.await("services/edge-http3", "spec ports * name", fmt.Sprint("cuttle-udp-", port))
	h.Equal(s, "the address that it asks for", system.get("services/edge-http3", "spec loadBalancerIP"), "10.9.0.100")
	system.await("services/edge-udp", "spec ports * port", fmt.Sprint(dns))
	h.Equal(s, "that of UDP listeners", system.get("services/edge-udp", "spec loadBalancerIP"), "")

	h.Contains(s, "without an address", s.awaitHTTP3("web", port, "AddressNotAssigned"), "Service cuttle-system/edge-http3")
	s.awaitProgrammed("gateways/web")
	system.grantAddress("edge-http3", "10.9.0.103")
	h.Contains(s, "with another", s.awaitHTTP3("web", port, "AddressNotShared"), "10.9.0.100", "mixedProtocolServices")
	system.grantAddress("edge-http3", "10.9.0.100")
	s.awaitHTTP3("web", port, "Served")

	s.install("variant: Hardened")
	system.await("networkpolicies/cuttle-edge", "spec ingress 2 ports * port", fmt.Sprint(port))

	s.install("mixedProtocolServices: true")
	system.await("services/edge", fmt.Sprintf("spec ports name=cuttle-udp-%d protocol", port), "UDP")
	system.awaitGone("services/edge-http3")
	s.awaitHTTP3("web", port, "Served")
	s.install("")
	system.awaitExists("services/edge-http3")

	s.Apply(h.GatewayYAML(s.in("dns"), udpListener(port)))
	h.Contains(s, "beside a UDP listener", s.awaitHTTP3("web", port, "ProtocolConflict"), "listener dns of Gateway "+s.in("dns"))
	system.await("services/edge-udp", "spec ports * port", fmt.Sprint(port))
	system.awaitGone("services/edge-http3")
	s.call("DELETE", s.path("gateways/dns"), "")
	system.awaitExists("services/edge-http3")

	s.Apply(s.http3("web", false))
	s.awaitHTTP3("web", port, "")
	system.awaitGone("services/edge-http3", "services/edge-udp")
}

func refusedListenerOpensNoPortForHTTP3(s *scene) {
	taken, free := h.NewPort(), h.NewPort()
	s.Apply(h.GatewayYAML(s.in("first"), h.HTTPListener(taken)))
	s.awaitProgrammed("gateways/first")
	s.Apply(s.certificate() + s.http3("first", true) + s.http3("web", true) + h.GatewayYAML(s.in("web"),
		httpsListener(taken, "tls", ""), httpsListener(9901, "tls", ""), httpsListener(free, "tls", "")))
	s.at(home).await("services/edge-http3", "spec ports * port", fmt.Sprint(free))
	s.await("trafficpolicies/first", "status ancestors 0 conditions type=cuttle.dev/Degraded reason", "UnsupportedProtocol")
	s.call("DELETE", s.path("gateways"), "")
	s.at(home).awaitGone("services/edge-http3")
}

func dedicatedHTTP3FollowsTheFirstServicesAddress(s *scene) {
	port := h.NewPort()
	s.Apply(s.certificate() + s.http3("web", true) + s.dedicated("web", "", httpsListener(port, "tls", "")))
	s.bringUp("web-cuttle", "")
	s.await("services/web-cuttle-http3", "spec loadBalancerIP", h.PodIP)
	h.Equal(s, "its ports", s.get("services/web-cuttle-http3", "spec ports * name"), fmt.Sprint("udp-", port))
	h.Equal(s, "the first Service's", s.get("services/web-cuttle", "spec ports * protocol"), "TCP")
	s.awaitHTTP3("web", port, "Pending")
	s.awaitProgrammed("gateways/web")
	s.grantAddress("web-cuttle-http3", h.PodIP)
	s.addEndpoint("web-cuttle-http3", true)
	s.awaitHTTP3("web", port, "Served")

	s.patch("services/web-cuttle/status", `{"status": {"loadBalancer": {"ingress": [{"hostname": "lb.test"}]}}}`)
	s.awaitGone("services/web-cuttle-http3")
	h.Contains(s, "behind a name", s.awaitHTTP3("web", port, "AddressNotShared"), "no IP address")
	h.Equal(s, "changes of the pods", s.get("deployments/web-cuttle", "metadata generation"), "1")
}

func http3HasTheNodePortOfTCP(s *scene) {
	s.Apply(s.certificate() + s.dedicated("web", "service: {type: NodePort}", httpsListener(443, "tls", "")))
	s.awaitExists("services/web-cuttle")
	s.Apply(s.http3("web", true))
	s.await("services/web-cuttle", "spec ports name=udp-443 nodePort", s.get("services/web-cuttle", "spec ports name=tcp-443 nodePort"))
	s.Apply(s.http3("web", false))
	s.await("services/web-cuttle", "spec ports * protocol", "TCP")
	s.awaitNoFault("web")
}
