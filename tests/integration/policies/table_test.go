package policies

import (
	"fmt"
	"net/http"
	"path/filepath"
	"strings"

	h "cuttle.dev/tests/harness"
)

func everySourceAndPolicyIsEditedAndDeleted(s *scene) {
	static, octopus := h.NewBackend(s, "static"), h.NewBackend(s, "octopus")
	config := s.start(staticRoute("/static", static))
	orders := func(spec string) string { return object("OctopusRoute", s.in("orders"), "upstream: orders, "+spec) }
	s.Apply(s.gateway() + s.route("web") + upstream(s.in("orders"), octopus) + orders("path: /orders/:id"))
	s.await(h.ServedBy("static"), "/static")
	s.await(h.ServedBy("web"), "/web")
	s.await(h.ServedBy("octopus"), "/orders/7")
	s.awaitCondition("httproute/web", "Accepted", "True Accepted")
	s.awaitCondition("oup/orders", "Accepted", "True Accepted")
	s.AwaitField("{.status.observedGeneration} {.status.conditions[*].type}", "1 Accepted", "-n", s.ns, "ort/orders")
	load := h.StartLoad(s, 1, func() error {
		return h.ServedBy("static")(h.NewClient(s, h.ClientOptions{NoKeepAlive: true}).Try("GET", s.url+"/static", ""))
	})

	// A baseline for the Gateway's routes of both kinds, and one route's addition to it.
	base := func(layer, frames string) string {
		return policy(s.in("base"), "Gateway/edge", layer+": {securityHeaders: {csp: base, frameOptions: "+frames+"}}")
	}
	own := policy(s.in("own"), "HTTPRoute/web", "defaults: {securityHeaders: {frameOptions: own}}")
	s.Apply(base("defaults", "base") + own)
	s.await(hasHeader("X-Frame-Options", "own"), "/web")
	s.await(hasHeader("Content-Security-Policy", "base"), "/web")
	s.await(hasHeader("X-Frame-Options", "base"), "/orders/7")
	s.awaitCondition("ctp/own", "Accepted", "True Accepted")
	s.AwaitField("{.status.ancestors[*].ancestorRef.kind}/{.status.ancestors[*].ancestorRef.name}", "Gateway/edge", "-n", s.ns, "ctp/own")

	s.Apply(base("overrides", "forced"))
	s.await(hasHeader("X-Frame-Options", "forced"), "/web")
	s.awaitCondition("ctp/own", "cuttle.dev/Overridden", "True Overridden", "securityHeaders.frameOptions", s.in("base"))
	s.Delete(base("overrides", "forced"))
	s.await(hasHeader("X-Frame-Options", "own"), "/web")
	s.await(hasHeader("X-Frame-Options", ""), "/orders/7")
	s.awaitCondition("ctp/own", "cuttle.dev/Overridden", " ")

	// It is younger, or else later by name.
	rival := policy(s.in("rival"), "HTTPRoute/web", "defaults: {securityHeaders: {frameOptions: rival}}")
	s.Apply(rival)
	s.awaitCondition("ctp/rival", "cuttle.dev/Conflicted", "True Conflicted", s.in("own"))
	s.Delete(own)
	s.await(hasHeader("X-Frame-Options", "rival"), "/web")
	s.awaitCondition("ctp/rival", "cuttle.dev/Conflicted", " ")

	// An OctopusPolicy moves from one kind of route to the other, beside that TrafficPolicy.
	guard := func(kind, name string) string {
		return object("OctopusPolicy", s.in("guard"), fmt.Sprintf("authProvider: keys, targetRef: {group: '', kind: %s, name: %s}", kind, name))
	}
	s.Apply(guard("HTTPRoute", "web"))
	s.await(h.HasStatus(401), "/web")
	s.await(hasHeader("X-Frame-Options", "rival"), "/web", "X-API-Key: file-key")
	s.awaitCondition("opol/guard", "Accepted", "True Accepted")
	s.Apply(guard("OctopusRoute", "orders"))
	s.await(h.HasStatus(401), "/orders/7")
	s.await(h.ServedBy("web"), "/web")
	s.Delete(guard("OctopusRoute", "orders"))
	s.await(h.ServedBy("octopus"), "/orders/7")

	// Collisions: the file wins a tie, a priority beats an HTTPRoute, and each loser is told.
	s.Apply(orders("path: /static"))
	s.awaitCondition("ort/orders", "cuttle.dev/Shadowed", "True IdenticalMatch", "StaticRoute")
	s.Apply(orders("path: /*, priority: -1") + h.HTTPRouteYAML(s.in("web"), "edge", "/", "web"))
	s.awaitCondition("ort/orders", "cuttle.dev/Shadowed", "True IdenticalMatch", "HTTPRoute "+s.in("web"))
	s.await(h.ServedBy("web"), "/any")
	s.Apply(orders("path: /*"))
	s.await(h.ServedBy("octopus"), "/any")
	s.awaitCondition("httproute/web", "cuttle.dev/Shadowed", "True IdenticalMatch", "OctopusRoute "+s.in("orders"))

	s.Delete(upstream(s.in("orders"), octopus))
	s.await(h.HasStatus(503), "/any")
	s.awaitCondition("ort/orders", "ResolvedRefs", "False BackendNotFound")
	s.Delete(orders("path: /*"))
	s.await(h.ServedBy("web"), "/any")
	s.awaitCondition("httproute/web", "cuttle.dev/Shadowed", " ")
	s.Delete(s.route("web"))
	s.await(h.HasStatus(404), "/any")
	s.awaitCondition("ctp/rival", "Accepted", "False TargetNotFound")
	load.Stop()

	s.reconfigure(config, staticRoute("/moved", static))
	s.await(h.ServedBy("static"), "/moved")
	s.await(h.HasStatus(404), "/static")
	s.reconfigure(config, "routes: []")
	s.await(h.HasStatus(404), "/moved")
}

func scriptFollowsItsConfigMapAndItsGrant(s *scene) {
	s.start("")
	script := func(service string) string {
		return data("ConfigMap", s.other+"/hosts", "main", fmt.Sprintf("#{namespace: %q, service: %q}", s.ns, service))
	}
	grant := h.ObjectYAML("ReferenceGrant", s.other+"/scripts",
		"from: [{group: gateway.octopus.io, kind: OctopusRoute, namespace: "+s.ns+"}], to: [{group: '', kind: ConfigMap}]")
	yaml := script("blue") + grant + object("OctopusRoute", s.in("tenants"), `path: /*, upstream: none,
		convention: {baseDomain: corp.test, layout: [namespace], defaultService: plain, backendStrategy: EndpointSlice,
		             scriptRef: {namespace: `+s.other+`, name: hosts, key: main}}`)
	for _, name := range []string{"plain", "blue", "green"} {
		yaml += h.ServiceYAML(s.in(name), h.NewBackend(s, name).Addr)
	}
	s.Apply(yaml)
	host := "Host: " + s.ns + ".corp.test"
	s.await(h.ServedBy("blue"), "/", host)

	s.Apply(script("green"))
	s.await(h.ServedBy("green"), "/", host)
	s.Delete(grant)
	s.await(h.ServedBy("plain"), "/", host)
	s.awaitCondition("ort/tenants", "ResolvedRefs", "False RefNotPermitted")
	s.Apply(grant)
	s.await(h.ServedBy("green"), "/", host)

	s.Apply(data("ConfigMap", s.other+"/hosts", "main", "if {"))
	s.await(h.HasStatus(500), "/", host)
	s.awaitCondition("ort/tenants", "Accepted", "False Invalid", "spec.convention.script", "line 1")
	s.Delete(script(""))
	s.await(h.ServedBy("plain"), "/", host)
	s.AwaitField("{.metadata.generation}", "1", "-n", s.ns, "ort/tenants")
}

func badInputShowsInStatus(s *scene) {
	s.start("")
	yaml := s.gateway() + h.HTTPRouteYAML(s.in("wider"), "edge", "/", "web") + upstream(s.in("app"), h.NewBackend(s, "app"))
	policies := []struct{ name, settings, message string }{
		{"module", "filters: [{name: waf, id: absent}]", "absent"},
		{"config", "filters: [{name: cap, id: body_limit, config: {maxBytes: 1, colour: red}}]", "colour"},
		{"deep", "filters: [{name: cap, id: body_limit, config: {a: " + strings.Repeat("[", 200) + strings.Repeat("]", 200) + "}}]", "limit of 100 levels"},
		{"script", "scripts: [{name: tag, mode: request, script: 'let = 1'}]", "line 1"},
		{"pattern", "rewrite: {pattern: '(', substitution: /}", "spec.defaults.rewrite"},
		{"secret", "jwt: {secretRef: {name: late, key: jwt}}", "Secret " + s.in("late") + " does not exist"},
	}
	routes := []struct{ name, fields, message string }{
		{"provider", "authProvider: nobody", "nobody"},
		{"plugin", "plugins: [absent]", "absent"},
		{"rule", "authProvider: keys, authzRule: 'has_role('", "spec.authzRule"},
	}
	for _, bad := range policies {
		yaml += s.route(bad.name) + policy(s.in(bad.name), "HTTPRoute/"+bad.name, "defaults: {"+bad.settings+"}")
	}
	for _, bad := range routes {
		yaml += object("OctopusRoute", s.in(bad.name), "upstream: app, path: /"+bad.name+", "+bad.fields)
	}
	s.Apply(yaml + object("OctopusRoute", s.in("path"), "upstream: app, path: /*/more"))

	for _, bad := range policies {
		s.awaitCondition("ctp/"+bad.name, "Accepted", "False Invalid", bad.message)
		s.await(h.HasStatus(500), "/"+bad.name)
	}
	for _, bad := range routes {
		s.awaitCondition("ort/"+bad.name, "Accepted", "False Invalid", bad.message)
		s.await(h.HasStatus(500), "/"+bad.name, "X-API-Key: file-key")
	}
	s.awaitCondition("ort/path", "Accepted", "False Invalid", "spec.path")
	s.awaitCondition("httproute/module", "cuttle.dev/Degraded", "True PolicyInvalid", "TrafficPolicy "+s.in("module"))
	s.await(h.ServedBy("web"), "/elsewhere")

	// The Secret comes, and then it rotates.
	for _, secret := range []string{jwtSecret, strings.ToUpper(jwtSecret)} {
		s.Apply(data("Secret", s.in("late"), "jwt", secret))
		s.await(h.ServedBy("web"), "/secret", bearer(secret))
	}
	h.Get(s, s.url+"/secret", bearer(jwtSecret)).Want(401)
	s.awaitCondition("ctp/secret", "Accepted", "True Accepted")
	s.awaitCondition("httproute/secret", "cuttle.dev/Degraded", " ")
}

// The agent may get one Secret of two and list none, and terminate_tls is off.
func secretsAreReadByNameAndARefusalShowsInStatus(s *scene) {
	yaml := s.gateway() + fmt.Sprintf(`---
{apiVersion: v1, kind: ServiceAccount, metadata: {namespace: %s, name: agent}}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: %[1]s}, rules: [
  {apiGroups: [gateway.networking.k8s.io, gateway.octopus.io, cuttle.dev, discovery.k8s.io], resources: ["*"], verbs: [get, list, watch, patch]},
  {apiGroups: [""], resources: [namespaces, services], verbs: [list, watch]},
  {apiGroups: [""], resources: [secrets], resourceNames: [granted], verbs: [get]}]}
---
{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRoleBinding, metadata: {name: %[1]s},
 roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: %[1]s},
 subjects: [{kind: ServiceAccount, namespace: %[1]s, name: agent}]}
`, s.ns)
	for _, name := range []string{"granted", "withheld"} {
		yaml += s.route(name) + data("Secret", s.in(name), "jwt", jwtSecret) +
			policy(s.in(name), "HTTPRoute/"+name, "defaults: {jwt: {secretRef: {name: "+name+", key: jwt}}}")
	}
	s.Apply(yaml)
	kubeconfig := h.WriteFile(s, s.TempDir(), "kubeconfig", fmt.Sprintf(`
current-context: test
contexts: [{name: test, context: {cluster: test, user: test}}]
clusters: [{name: test, cluster: {server: %q, certificate-authority: %q}}]
users: [{name: test, user: {token: %s}}]
`, s.Kubectl("config", "view", "--output", "jsonpath={.clusters[0].cluster.server}"), filepath.Join(s.Dir, "pki/ca.crt"),
		strings.TrimSpace(s.Kubectl("create", "token", "agent", "--namespace", s.ns))))
	h.StartAgent(s, "-c", s.configure("kubernetes: {terminate_tls: false}"), "--kubeconfig", kubeconfig)

	s.await(h.ServedBy("web"), "/granted", bearer(jwtSecret))
	s.await(h.HasStatus(500), "/withheld", bearer(jwtSecret))
	s.awaitCondition("ctp/withheld", "Accepted", "False Invalid", "Secret "+s.in("withheld"), "forbidden")
}

// The agent has a module, and its proxy does not.
func proxyFailuresShowInStatus(s *scene) {
	keys := h.Serve(s, "keys", func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusBadGateway) })
	modules := s.TempDir()
	h.Run(s, "cp", filepath.Join(filepath.Dir(h.AgentBinary()), "../filters/rhai/rhai.so"), modules+"/private.so")
	script := policy(s.in("script"), "HTTPRoute/script", "defaults: {filters: [{name: tag, id: private, config: {mode: request, script: 'true'}}]}")
	s.Apply(s.gateway() + s.route("script") + script + s.route("tokens") +
		policy(s.in("tokens"), "HTTPRoute/tokens", "defaults: {jwt: {jwksUrl: 'http://"+keys.Addr+"/jwks'}}"))
	h.StartPair(s, append(s.args(s.configure("")), "--filter-dir", modules)...)

	s.await(h.HasStatus(500), "/script")
	s.awaitCondition("ctp/script", "Accepted", "False Invalid", "a proxy refuses the filter private")
	s.awaitCondition("httproute/script", "cuttle.dev/Degraded", "True FilterInvalid", "private")
	s.await(h.HasStatus(401), "/tokens", bearer(jwtSecret))
	s.awaitCondition("ctp/tokens", "cuttle.dev/Degraded", "True Degraded", "spec.defaults.jwt")
	s.awaitCondition("httproute/tokens", "cuttle.dev/Degraded", "True FilterDegraded")

	s.Delete(script)
	s.await(h.ServedBy("web"), "/script")
	s.awaitCondition("httproute/script", "cuttle.dev/Degraded", " ")
}

func guardedRouteIsNeverOpenFromTheStart(s *scene) {
	backend := h.NewBackend(s, "guarded")
	guard := func(secret string) string {
		return data("Secret", s.in(secret), "jwt", jwtSecret) +
			policy(s.in("guard"), "HTTPRoute/web", "defaults: {jwt: {secretRef: {name: "+secret+", key: jwt}}}")
	}
	s.Apply(h.GatewayYAML(s.in("edge"), h.HTTPListener(s.port)) + h.ServiceYAML(s.in("web"), backend.Addr) + s.route("web") + guard("first"))
	client := h.NewClient(s, h.ClientOptions{})
	agent := h.LaunchAgent(s, s.args(s.configure(""))...)
	load := h.StartLoad(s, 1, func() error {
		_, _ = client.Try("GET", s.url+"/web", "") // at first nothing listens
		return nil
	})
	agent.AwaitProbe("/readyz", 200)
	s.await(h.HasStatus(401), "/web")
	s.Apply(guard("second"))
	s.AwaitField("{.status.ancestors[0].conditions[0].observedGeneration} {.status.ancestors[0].conditions[0].status}", "2 True", "-n", s.ns, "ctp/guard")
	s.await(h.HasStatus(401), "/web")
	load.Stop()
	h.Equal(s, "requests without a token that reached the backend", backend.Requests.Load(), 0)
	h.Get(s, s.url+"/web", bearer(jwtSecret)).Want(200)
}

func schemasRefuseWhatTheyCanAndKindsHaveColumns(s *scene) {
	for yaml, field := range map[string]string{
		object("OctopusRoute", s.in("a"), "path: /a"):                                                       "spec.upstream",
		object("OctopusGateway", s.in("a"), "isolation: alone"):                                             "spec.isolation",
		object("OctopusUpstream", s.in("a"), "targets: [{host: a, port: 65536}]"):                           "spec.targets[0].port",
		policy(s.in("a"), "Gateway/edge", "overrides: {jwt: {mode: sufficient}}"):                           "spec.overrides.jwt.mode",
		policy(s.in("a"), "Gateway/edge", "defaults: {timeouts: {idle: soon}}"):                             "spec.defaults.timeouts.idle",
		policy(s.in("a"), "Gateway/edge", "defaults: {rateLimit: {store: {keyPrefix: x, address: 'a:1'}}}"): "keyPrefix",
	} {
		h.Contains(s, "the API server's refusal", s.TryKubectl(yaml, "create", "--filename", "-").Stderr, field)
		offline := h.Try(s, "", h.AgentBinary(), "validate", "--schema-only", "--manifests", h.WriteFile(s, s.TempDir(), "a.yaml", yaml))
		h.Contains(s, "the refusal of cuttle validate", offline.Stdout+offline.Stderr, field)
	}
	s.Apply(object("OctopusRoute", s.in("a"), "path: /a, upstream: b") + policy(s.in("a"), "Gateway/edge", "defaults: {}"))
	h.Contains(s, "the tables", s.Kubectl("get", "--namespace", s.ns, "ort,ctp"), "PATH", "UPSTREAM", "ACCEPTED", "TARGET", "/a", "edge")
}
