package policies

import (
	"fmt"
	"strings"
	"testing"

	h "cuttle.dev/tests/harness"
)

// wantRequests sends each "METHOD TARGET", with any headers after a '|' each.
func (s *site) wantRequests(statuses map[int][]string) {
	s.t.Helper()
	for status, requests := range statuses {
		for _, request := range requests {
			parts := strings.Split(request, "|")
			method, target, _ := strings.Cut(parts[0], " ")
			h.Equal(s.t, request, h.Send(s.t, method, s.url+target, "", parts[1:]...).Status, status)
		}
	}
}

func TestNoOtherMethodOrRepeatedFieldGetsThroughAnOpenRule(t *testing.T) {
	t.Parallel()
	s := serve(t, nil, keySecret+
		matching("all", "", "path: {value: /}", "")+
		matching("reports", "", "path: {value: /reports}, method: GET", keyGuard)+
		matching("summary", "", "path: {value: /reports/summary}", "")+
		matching("download", "", "path: {value: /files}, method: GET", keyGuard)+
		matching("stat", "", "path: {value: /files}, method: HEAD", "")+
		matching("secret", "", "path: {value: /files/secret}, method: GET", keyGuard)+
		matching("delete", "", "path: {value: /notes}, method: DELETE", keyGuard)+
		matching("forms", "", "path: {value: /forms}", keyGuard)+
		matching("submit", "", "path: {value: /forms}, method: POST", "")+
		matching("view", "", "path: {value: /forms}, queryParams: [{name: do, value: view}]", "")+
		matching("purge", "", "path: {value: /cache}, queryParams: [{name: do, value: purge}]", keyGuard)+
		matching("debug", "", "path: {value: /cache}, headers: [{name: X-Debug, value: 'on'}]", keyGuard))
	const override = "|X-HTTP-Method-Override: "
	s.wantRequests(map[int][]string{
		400: {"HEAD /reports", "HEAD /REPORTS/x", "HEAD /reports%2Fx", "HEAD /files/secret", "HEAD /files/SECRET", "get /reports",
			"POST /reports" + override + "GET", "POST /reports" + override + "HEAD", "POST /notes" + override + "delete",
			"POST /NOTES|X-HTTP-Method: DELETE", "POST /notes|X_Method_Override: DELETE", "POST /notes?_method=DELETE",
			"POST /forms" + override + "PUT", "POST /other" + override + "PUT, PATCH",
			"GET /cache?do=show&do=purge", "GET /forms?do=view&do=edit", "GET /cache|X-Debug: on|X-Debug: on", "GET /cache|X_Debug: on"},
		401: {"GET /reports", "DELETE /notes", "HEAD /forms", "GET /cache?do=purge&do=show"},
		200: {"HEAD /", "HEAD /reports/summary", "HEAD /files/a", "HEAD /notes", "POST /reports", "POST /notes" + override + "PATCH",
			"POST /forms" + override + "POST", "PUT /forms|" + keyHeader + override + "DELETE",
			"GET /cache?do=show&do=list", "GET /forms?do=view&do=view", "GET /cache|X-Debug: off|X-Debug: no"},
	})
}

// rewriting returns an HTTPRoute that replaces a prefix.
func rewriting(name, replacement, service string) string {
	return h.ObjectYAML("HTTPRoute", name, fmt.Sprintf(`parentRefs: [{name: edge}], rules: [{matches: [{path: {value: /%s}}],
		filters: [{type: URLRewrite, urlRewrite: {path: {type: ReplacePrefixMatch, replacePrefixMatch: %s}}}],
		backendRefs: [{name: %s, port: 80}]}]`, name, replacement, service))
}

func TestNoRewriteTakesAClientToAGuardedPathOfTheSameBackend(t *testing.T) {
	t.Parallel()
	byRegex := func(name, substitution string) string {
		return matching(name, "", "path: {value: /"+name+"}", fmt.Sprintf(`rewrite: {pattern: "^/%s/(.*)", substitution: '%s'}`, name, substitution))
	}
	s := serve(t, nil, keySecret+h.ServiceYAML("wiki", h.NewBackend(t, "wiki").Addr)+
		// Its balancing gives it a cluster of its own, with the same endpoints.
		matching("admin", "", "path: {value: /admin}", keyGuard+", balancing: {algorithm: random}")+
		matching("login", "", "path: {value: /admin/login}", "")+
		matching("keys", "", `path: {type: RegularExpression, value: "/admin/[^/]+/keys"}`, keyGuard)+
		matching("reports", "", "path: {value: /reports}, method: GET", keyGuard)+
		matching("broken", "", "path: {value: /broken}", "apiKey: {keys: [{name: ci, keyRef: {name: absent, key: k}}]}")+
		rewriting("v1", "/", "web")+rewriting("wiki", "/", "wiki")+rewriting("public", "/admin", "web")+
		rewriting("v2", "/", "web")+matching("shop", "", "path: {value: /shop}", "")+
		object("TrafficPolicy", "both", "targetRefs: [{kind: HTTPRoute, name: v2}, {kind: HTTPRoute, name: shop}], defaults: {"+keyGuard+"}")+
		byRegex("any", `/\1`)+byRegex("named", `/admin/\1/keys`))
	s.wantStatuses("a.test", map[int][]string{
		400: {"/v1/admin", "/v1/admin/x", "/v1/ADMIN/x", "/v1/admin%2Fx", "/v1/admin;v=1", "/v1/a/..%2Fadmin", "/v1/shop", "/v1/broken",
			"/any/admin/x", "/public/ada/keys", "/v2/admin"},
		200: {"/v1", "/v1/orders", "/v1/projects/a%2Fb", "/v1/administrator", "/v1/admin/login", "/any/orders",
			"/wiki/admin", "/wiki/admin%2Fx", "/public", "/public/x", "/public/a%2Fb", "/named/ada"},
	})
	s.wantRequests(map[int][]string{400: {"HEAD /v1/reports"}, 200: {"POST /v1/reports", "GET /v2/shop|" + keyHeader}})
}

func TestNoOtherSpellingOfAFieldsNameGetsThroughAnOpenRule(t *testing.T) {
	t.Parallel()
	s := serve(t, nil, keySecret+
		matching("all", "", "path: {value: /}", "")+
		matching("forms", "", "path: {value: /forms}", keyGuard)+
		matching("view", "", "path: {value: /forms}, headers: [{name: X-Mode, value: view}]", "")+
		matching("quiet", "", "path: {value: /cache}, headers: [{name: X-Debug, value: 'off'}]", "")+
		matching("debug", "", "path: {value: /cache}, headers: [{name: X-Debug, value: 'on'}]", keyGuard)+
		matching("purge", "", "path: {value: /jobs}, queryParams: [{name: do, value: purge}]", keyGuard)+
		matching("delete", "", "path: {value: /notes}, method: DELETE", keyGuard))
	s.wantRequests(map[int][]string{
		400: {"GET /forms|X-Mode: view|X_Mode: edit", "GET /cache|X-Debug: off|X_Debug: on", "GET /jobs?DO=purge", "GET /jobs?+do=purge",
			"POST /notes?.method=DELETE", "POST /notes?%20_method=DELETE", "POST /notes?_METHOD=DELETE", "POST /notes?_method%00x=DELETE"},
		200: {"GET /forms|X-Mode: view", "GET /forms|X-Mode: view|X_Mode: view", "GET /cache|X-Debug: off|X_Debug: no",
			"GET /jobs?DO=show", "GET /jobs?undo=purge", "POST /notes?method=DELETE"},
	})
}
