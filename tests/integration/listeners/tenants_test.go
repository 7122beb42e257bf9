package listeners

import (
	"fmt"

	h "cuttle.dev/tests/harness"
)

func tenantsDefaultGatewayTakesOnlyItsOwnRoutes(s *scene) {
	gateway := func(ns, hostname, scope string) string {
		return h.ObjectYAML("Gateway", ns+"/web", fmt.Sprintf("gatewayClassName: octopus, defaultScope: %s, listeners: [%s]",
			scope, s.listener("http", hostname, "allowedRoutes: {namespaces: {from: All}}")))
	}
	route := func(ns, path string) string {
		return h.ObjectYAML("HTTPRoute", ns+"/web", "useDefaultGateways: All, rules: [{matches: [{path: {value: "+path+"}}], backendRefs: [{name: app, port: 80}]}]")
	}
	awaitParents := func(want string) {
		s.AwaitField("{.status.parents[*].parentRef.namespace}", want, "-n", s.b, "httproute/web")
	}
	s.Apply(gateway(s.admin, "corp.test", "All") + gateway(s.a, "a.test", "All") + route(s.a, "/a") + route(s.b, "/b"))
	s.start()
	s.await(h.ServedBy(s.a), "a.test/a")
	s.await(h.ServedBy(s.b), "corp.test/b")
	s.await(h.HasStatus(404), "a.test/b")
	awaitParents(s.admin)

	s.Apply(gateway(s.admin, "corp.test", "None"))
	s.await(h.HasStatus(404), "corp.test/b")
	awaitParents("")
}

func tenantsFilterCannotRunAheadOfAnImposedGuard(s *scene) {
	const filters = "filters: {requests: [{type: ExtensionRef, extensionRef: {group: cuttle.dev, kind: TrafficPolicy, name: own}}]}"
	s.Apply(siteWith(s.admin, "allowedListeners: {namespaces: {from: All}}", s.listener("http", "corp.test")) +
		object("TrafficPolicy", s.admin+"/office", "targetRefs: [{kind: Gateway, name: web}], overrides: {ipRules: {allow: [192.0.2.0/24]}}") +
		h.ObjectYAML("ListenerSet", s.a+"/web", fmt.Sprintf("parentRef: {name: web, namespace: %s}, listeners: [%s]", s.admin, s.listener("http", "a.test", filters))) +
		object("TrafficPolicy", s.a+"/own", "defaults: {filters: [{name: f, id: request_id}]}"))
	s.start()
	s.await(h.HasStatus(500), "a.test")
	s.AwaitField(`{.status.listeners[0].conditions[?(@.type=="Programmed")].reason}`, "Invalid", "-n", s.a, "listenerset/web")

	s.Delete(object("TrafficPolicy", s.admin+"/office", ""))
	s.await(h.HasStatus(404), "a.test")
}
