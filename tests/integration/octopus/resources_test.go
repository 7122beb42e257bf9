package octopus

import (
	"fmt"
	"strings"
	"testing"

	h "cuttle.dev/tests/harness"
)

func TestARouteInheritsFromTheGatewayThatItNames(t *testing.T) {
	s := newSite(t).start("",
		object("OctopusGateway", "closed", "hostnames: [a.test], defaultAuthProvider: tokens, defaultPolicy: {authProvider: keys}"),
		route("named", "path: /named, upstream: app, parentRefs: [closed]"),
		route("own", "path: /own, upstream: app, parentRefs: [closed], authProvider: tokens"),
		route("free", "path: /free, upstream: app"))
	s.expect(401, "/named", "Host: a.test")
	s.expect("app", "/named", "Host: A.test:80", reader)
	s.expect(404, "/named", "Host: b.test")
	s.expect(401, "/own", "Host: a.test", reader)
	s.expect("app", "/own", "Host: a.test", bearer(""))
	s.expect("app", "/free", "Host: b.test")
}

func TestHTTPRoutesFollowGatewayAPI(t *testing.T) {
	s := newSite(t)
	s.start("", s.gateway(), h.ServiceYAML("app", s.app.Addr), h.ServiceYAML("elsewhere/other", s.other.Addr),
		strings.Replace(h.GatewayYAML("foreign", h.HTTPListener(s.port)), "octopus", "another", 1),
		h.HTTPRouteYAML("foreign", "foreign", "/foreign", "app"), h.HTTPRouteYAML("orphan", "nobody", "/orphan", "app"),
		h.ObjectYAML("HTTPRoute", "web", `parentRefs: [{name: edge}], rules: [
			{matches: [{path: {value: /header}, headers: [{name: X-A, value: b}]}], backendRefs: [{name: app, port: 80}]},
			{matches: [{path: {value: /ungranted}}], backendRefs: [{name: other, namespace: elsewhere, port: 80}]}]`))
	s.expect(404, "/foreign")
	s.expect(404, "/orphan")
	s.expect(404, "/header")
	s.expect("app", "/header", "X-A: b")
	s.expect(500, "/ungranted")
}

func TestPoliciesFillOrOverrideTheSectionThatTheyName(t *testing.T) {
	s := newSite(t)
	policy := func(name, target, rest string) string {
		return object("OctopusPolicy", name, "targetRef: {"+target+"}, "+rest)
	}
	const octopusRoute = "group: gateway.octopus.io, kind: OctopusRoute, name: "
	s.start("", s.gateway(), h.ServiceYAML("app", s.app.Addr),
		h.ObjectYAML("HTTPRoute", "web", `parentRefs: [{name: edge}], rules: [
			{name: closed, matches: [{path: {value: /closed}}], backendRefs: [{name: app, port: 80}]},
			{name: open, matches: [{path: {value: /open}}], backendRefs: [{name: app, port: 80}]}]`),
		policy("section", "group: gateway.networking.k8s.io, kind: HTTPRoute, name: web, sectionName: closed", "authProvider: keys"),
		route("filled", "path: /filled, upstream: app, authProvider: tokens"), policy("fills", octopusRoute+"filled", "authProvider: keys"),
		route("overridden", "path: /overridden, upstream: app, authProvider: tokens"),
		policy("overrides", octopusRoute+"overridden", "authProvider: keys, overrideRoute: true"),
		route("skipped", "path: /skipped, upstream: app, skipAuth: true"),
		policy("skipped", octopusRoute+"skipped", "authProvider: keys, overrideRoute: true"))
	s.expect(401, "/closed")
	s.expect("app", "/open")
	s.expect(401, "/filled", reader)
	s.expect("app", "/overridden", reader)
	s.expect("app", "/skipped")
}

func TestAGatewaysCORSCoversMatchedRoutesAndOtherPaths(t *testing.T) {
	s := newSite(t).start("",
		object("OctopusGateway", "g", "hostnames: [a.test], defaultPolicy: {cors: {allowedOrigins: ['https://b.test'], allowedMethods: [PUT]}}"),
		route("a", "path: /a, upstream: app, parentRefs: [g]"))
	const allowed = "Access-Control-Allow-Origin: https://b.test"
	wantHeaders(t, s.get("/a", "Host: a.test", "Origin: https://b.test").Want(200).Header, allowed)
	wantHeaders(t, s.preflight("/nothing", "https://b.test", "Host: a.test").Want(204).Header, allowed)
	s.preflight("/nothing", "https://b.test", "Host: c.test").Want(404)
	s.expect(404, "/nothing", "Host: a.test")
}

func TestNamesStayInTheirNamespaceAndDeletedUpstreamsGo(t *testing.T) {
	s := newSite(t)
	blue, red := h.NewBackend(t, "blue"), h.NewBackend(t, "red")
	routes := route("blue/r", "path: /blue, upstream: shop") + route("red/r", "path: /red, upstream: shop") +
		route("green/r", "path: /green, upstream: shop") + route("green/file", "path: /file, upstream: app")
	s.start("", routes, upstream("blue/shop", blue), upstream("red/shop", red))
	s.expect("blue", "/blue")
	s.expect("red", "/red")
	s.expect(503, "/green")
	s.expect("app", "/file")
	s.write("manifests.yaml", routes+upstream("blue/shop", blue))
	s.await(503, "/red")
}

func TestTiesGoToTheOldestThenTheFirstNameAndTheLongestSuffix(t *testing.T) {
	s := newSite(t)
	policy := func(name, route, provider string, year int) string {
		return withMetadata(object("OctopusPolicy", name, fmt.Sprintf(
			"targetRef: {group: gateway.octopus.io, kind: OctopusRoute, name: %s}, authProvider: %s", route, provider)),
			fmt.Sprintf("creationTimestamp: '%d-01-01T00:00:00Z'", year))
	}
	s.start("", route("age", "path: /age, upstream: app"), policy("a", "age", "tokens", 2021), policy("b", "age", "keys", 2020),
		route("name", "path: /name, upstream: app"), policy("d", "name", "tokens", 2020), policy("c", "name", "keys", 2020),
		s.gateway(), h.ServiceYAML("app", s.app.Addr),
		object("OctopusGateway", "a-wide", "hostnames: ['*.test'], defaultPolicy: {authProvider: tokens}"),
		object("OctopusGateway", "narrow", "hostnames: ['*.shop.test'], defaultPolicy: {authProvider: keys}"),
		h.ObjectYAML("HTTPRoute", "web", "parentRefs: [{name: edge}], hostnames: [a.shop.test], rules: [{backendRefs: [{name: app, port: 80}]}]"))
	for _, target := range [][]string{{"/age"}, {"/name"}, {"/", "Host: a.shop.test"}} {
		s.expect(401, target[0], target[1:]...)
		s.expect("app", target[0], append(target[1:], reader)...)
	}
}

func TestEachRouteHasARateBucketOfItsOwn(t *testing.T) {
	const once = "rateLimit: {requests: 1, windowSeconds: 31536000}"
	s := newSite(t).start("",
		route("get", "path: /same, methods: [GET], upstream: app, "+once), route("put", "path: /same, methods: [PUT], upstream: app, "+once),
		object("OctopusGateway", "g", "hostnames: [a.test], defaultPolicy: {"+once+"}"),
		route("a", "path: /a, upstream: app, parentRefs: [g]"), route("b", "path: /b, upstream: app, parentRefs: [g]"))
	for _, status := range []int{200, 429} {
		for _, request := range [][2]string{{"GET", "/same"}, {"PUT", "/same"}, {"GET", "/a"}, {"GET", "/b"}} {
			s.send(request[0], request[1], "", "Host: a.test").Want(status)
		}
	}
}

func TestBadPathsOriginsAndWordsAreRefusedByName(t *testing.T) {
	s := newSite(t)
	for field, manifest := range map[string]string{
		"spec.path":            route("r", "path: '/a/*/b', upstream: app"),
		"spec.upstreamOrigin":  route("r", "path: /a, upstream: app, upstreamOrigin: 'ftp://a.test/x'"),
		"spec.pathMode":        route("r", "path: /a, upstream: app, pathMode: strp"),
		"spec.authzRule":       route("r", "path: /a, upstream: app, authProvider: keys, authzRule: 'has_role('"),
		"spec.lbStrategy":      object("OctopusUpstream", "u", "targets: [{host: a.test, port: 1}], lbStrategy: fastest"),
		"spec.targetRef.group": object("OctopusPolicy", "p", "targetRef: {group: example.test, kind: HTTPRoute, name: web}, authProvider: keys"),
		"spec.targets":         object("OctopusUpstream", "u", "targets: []"),
	} {
		result := s.validate("", manifest)
		h.Equal(t, field, result.Code, 1)
		h.Contains(t, "the report", result.Stdout, field)
	}
}

func TestConventionsNeedAServiceOnlyAtTheEndAndSpareSystemNamespaces(t *testing.T) {
	s := newSite(t)
	manifests := []string{
		h.ServiceYAML("blue/api", s.app.Addr), h.ServiceYAML("kube-system/api", s.other.Addr),
		route("tenants", `path: "/*", upstream: none, convention: {baseDomain: corp.test, layout: [namespace], backendStrategy: EndpointSlice,
			routeRules: [{pathPrefix: /api, stripPrefix: true, addPrefix: /v1, serviceOverride: api}]}`),
	}
	s.start("", manifests...)
	h.Equal(t, "path", s.get("/api/a", "Host: blue.corp.test").Echo().URI, "/v1/a")
	s.expect(404, "/apiary", "Host: blue.corp.test")
	for _, host := range []string{"kube-system.corp.test", "a.blue.corp.test", "corp.test", "bl_ue.corp.test"} {
		s.expect(404, "/api/a", "Host: "+host)
	}
	s.write("config.yaml", "kubernetes: {convention_system_namespaces: [kube-system]}")
	s.await("other", "/api/a", "Host: kube-system.corp.test")
}

func TestEndpointSliceConventionsBalanceOnTheChosenPortAtOnce(t *testing.T) {
	s := newSite(t)
	metrics := h.NewBackend(t, "metrics")
	service := strings.Replace(h.ServiceYAML("blue/cart", s.app.Addr, s.other.Addr), "ports: [", "ports: [{name: metrics, port: 9090}, ", 1)
	service = strings.ReplaceAll(service, "\nports: [", fmt.Sprintf("\nports: [{name: metrics, port: %d}, ", h.PortOf(metrics.Addr)))
	s.start("", service, route("tenants", `path: "/*", upstream: none, convention: {baseDomain: corp.test, layout: [service, ignore, tenant],
		backendStrategy: endpointslice, script: 'if host.starts_with("pr-") { #{namespace: "blue", service: "cart", port: 9090} }'}`))
	answers := h.NewClient(t, h.ClientOptions{}).Tally(10, s.url, "Host: cart.eu.blue.corp.test")
	if answers["app"] == 0 || answers["other"] == 0 || len(answers) != 2 {
		t.Errorf("the answers are %v, want app's and other's", answers)
	}
	s.expect("metrics", "/", "Host: pr-7.corp.test")
}

func TestAReferenceGrantCountsAtEitherVersion(t *testing.T) {
	s := newSite(t)
	manifests := s.gateway() + h.ServiceYAML("shop/app", s.app.Addr) + h.HTTPRouteYAML("web", "edge", "/web", "app, namespace: shop")
	grant := h.ObjectYAML("ReferenceGrant", "shop/web", `to: [{group: "", kind: Service}],
		from: [{group: gateway.networking.k8s.io, kind: HTTPRoute, namespace: default}]`)
	for version, code := range map[string]int{"v1": 0, "v1beta1": 0, "v2": 1} {
		h.Equal(t, version, s.validate("", manifests, strings.Replace(grant, "/v1\n", "/"+version+"\n", 1)).Code, code)
	}
	h.Equal(t, "with no grant", s.validate("", manifests).Code, 1)
}

func TestRulesThatDenySeeThePathThatAConventionSends(t *testing.T) {
	s := newSite(t)
	s.start("", h.ServiceYAML("blue/api", s.app.Addr),
		route("all", `path: "/*", stripPrefix: /v1, upstream: none, convention: {baseDomain: corp.test, layout: [namespace],
			defaultService: api, backendStrategy: EndpointSlice, routeRules: [{pathPrefix: /v2, stripPrefix: true}]}`), `---
apiVersion: cuttle.dev/v1alpha1
kind: TrafficPolicy
metadata: {name: closed}
spec:
  targetRefs: [{group: gateway.octopus.io, kind: OctopusRoute, name: all}]
  defaults: {authorization: {allowAnonymous: true, rules: [{action: deny, paths: ["/admin/*"]}, {action: allow}]}}
`)
	for path, status := range map[string]int{
		"/admin/x": 401, "/v1/admin/x": 401, "/v1/admin%2Fx": 401, "/v2/admin/x": 401, "/v1/orders": 200, "/v2/orders": 200,
	} {
		h.Equal(t, path, s.get(path, "Host: blue.corp.test").Status, status)
	}
}

func TestNoConventionStripsAPathIntoAGuardedRoute(t *testing.T) {
	s := newSite(t)
	const convention = `upstream: none, convention: {baseDomain: corp.test, layout: [namespace], defaultService: api,
		backendStrategy: EndpointSlice, routeRules: [{pathPrefix: /v2, stripPrefix: true}]}`
	s.start("", h.ServiceYAML("blue/api", s.app.Addr),
		route("admin", `path: "/admin/*", rateLimit: {requests: 1000, windowSeconds: 1}, `+convention),
		route("docs", `path: "/docs/*", `+convention),
		route("v1", `path: "/v1/*", stripPrefix: /v1, `+convention),
		route("v2", `path: "/v2/*", `+convention))
	for path, status := range map[string]int{
		"/v1/admin/x": 400, "/v1/admin%2Fx": 400, "/v2/admin/x": 400, "/admin/x": 200, "/v1/orders": 200, "/v1/docs/x": 200, "/v2/docs/x": 200,
	} {
		h.Equal(t, path, s.get(path, "Host: blue.corp.test").Status, status)
	}
}
