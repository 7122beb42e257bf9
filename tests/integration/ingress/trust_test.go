package ingress

import (
	"fmt"
	"net"
	"strings"
	"testing"

	h "cuttle.dev/tests/harness"
)

// serveWithin serves the documents under a Gateway of the namespace infra, which imposes overrides.
func serveWithin(t *testing.T, overrides, yaml string) *site {
	t.Helper()
	s := serve(t, "")
	h.WriteFile(t, s.Dir, "all.yaml", yaml+fmt.Sprintf(`---
apiVersion: gateway.networking.k8s.io/v1
kind: Gateway
metadata: {namespace: infra, name: edge}
spec: {gatewayClassName: octopus, listeners: [{name: http, protocol: HTTP, port: %d}]}
---
apiVersion: cuttle.dev/v1alpha1
kind: TrafficPolicy
metadata: {namespace: infra, name: login}
spec: {targetRefs: [{kind: Gateway, name: edge}], overrides: %s}
`, h.PortOf(s.HTTP), overrides))
	h.Eventually(t, func() error {
		conn, err := net.Dial("tcp", s.HTTP)
		if err == nil {
			conn.Close()
		}
		return err
	})
	return s
}

func TestNoVariableReadsTheCredentialsThatAGatewayChecks(t *testing.T) {
	t.Parallel()
	const all = "$http_x_api_key $arg_key $args $request_uri"
	s := serveWithin(t, `{ipRules: {deny: [127.0.0.2]}, rateLimit: {requests: 1, window: 1h},
  apiKey: {queryParameter: key, keys: [{name: ci, keyRef: {name: key, key: key}}]}}`,
		guardedApp(t)+opaqueSecret("infra", "key", map[string]string{"key": "sesame"})+
			guarded("shop", annotations{"configuration-snippet": fmt.Sprintf(
				`set $early "%s"; proxy_set_header X-Seen "$early %[1]s"; more_set_headers "X-Seen: $early %[1]s $http_origin";`, all)}))
	for _, c := range []struct{ client, status int }{{1, 200}, {2, 403}, {1, 429}} {
		response := s.from(c.client).Send("GET", "http://shop.test/?a=1&key=sesame", "", "X-API-Key: sesame", "Origin: here").Want(c.status)
		seen := response.Header.Get("X-Seen")
		h.Contains(t, "what is no credential", seen, "/?a=1 here")
		h.Equal(t, fmt.Sprint("a key in the ", c.status), strings.Contains(seen+response.Body, "sesame"), false)
	}
}

func TestNoServiceOfAnIngressGetsTheCredentialsThatAGatewayChecks(t *testing.T) {
	t.Parallel()
	auth, mirror, pages := newAuthService(t), newAuthService(t), newAuthService(t)
	const query = "?seen=$http_x_api_key$arg_key$request_uri"
	s := serveWithin(t, `{rateLimit: {requests: 1, window: 1h},
  apiKey: {queryParameter: key, keys: [{name: ci, keyRef: {name: key, key: key}}]}}`,
		guardedApp(t)+h.ServiceYAML("pages", pages.Addr)+opaqueSecret("infra", "key", map[string]string{"key": "sesame"})+
			guarded("shop", annotations{"auth-url": auth.url + query, "mirror-target": mirror.url + query,
				"default-backend": "pages", "custom-http-errors": "429"}))
	for range 2 {
		s.get("http://shop.test/?key=sesame", "X-API-Key: sesame", "X-Answer: 200")
	}
	for name, service := range map[string]*authService{"auth": auth, "mirror": mirror, "pages": pages} {
		h.Eventually(t, func() error {
			if service.count() == 0 {
				return fmt.Errorf("%s has not been asked", name)
			}
			return nil
		})
		h.Equal(t, "a key for "+name, strings.Contains(fmt.Sprint(service.last()), "sesame"), false)
	}
}

func TestNoCanaryHeaderLeadsPastASnippetsLocation(t *testing.T) {
	t.Parallel()
	const block = `location ~ \.env$ { deny all; }`
	yaml := echoServices(t, "app", "next")
	hosts := map[string]annotations{
		"nested": {"configuration-snippet": block},
		"regex":  {"configuration-snippet": block, "use-regex": "true"},
		"server": {"server-snippet": "location /a/ { deny all; }"},
	}
	for name, options := range hosts {
		yaml += guarded(name, options) + h.Ingress{Name: name + "-next", Host: name + ".test", Paths: []string{"/ next"},
			Annotations: annotations{"canary": "true", "canary-by-header": "X-Next"}}.YAML()
	}
	s := serve(t, yaml)
	for name := range hosts {
		h.Equal(t, name, answerOf(h.Dial(t, s.HTTP).Get("/a", "Host: "+name+".test", "X-Next: always")), "next")
		s.get("http://"+name+".test/a/.env", "X-Next: always").Want(403)
	}
}

func TestTokensInAnnotationsAreShownNowhere(t *testing.T) {
	t.Parallel()
	yaml := guardedApp(t)
	for i, options := range []annotations{
		{"auth-url": newAuthService(t).url + "?token=hunter2", "auth-signin": "/login?client_secret=hunter2",
			"auth-snippet": "proxy_set_header X-Token hunter2;"},
		{"auth-url": "http://ada:hunter2@127.0.0.1/check"},
		{"mirror-target": "http://ada:hunter2@127.0.0.1/copy"},
		{"rewrite-target": "/v1?key=hunter2"},
		{"configuration-snippet": `rewrite ^ $uri?key=hunter2? break; if ($http_x != hunter2) { return 403 hunter2; }
			proxy_set_header X-Token hunter2; set $args key=hunter2;`},
		{"configuration-snippet": `if ($http_x !~ "hunter2(") { return 403; } lua_thing hunter2;`},
	} {
		yaml += guarded(fmt.Sprint("case", i), options)
	}
	s := serve(t, yaml)
	for _, method := range []string{"GetSnapshot", "GetStatus", "ListRoutes", "ListChanges"} {
		for line := range strings.Lines(s.CallInspect(method)) {
			if strings.Contains(line, "hunter2") {
				t.Errorf("%s has %s", method, line)
			}
		}
	}
}

func TestAGuardOfASecondServerSnippetIsReported(t *testing.T) {
	t.Parallel()
	s := serve(t, guardedApp(t)+guarded("shop", annotations{"server-snippet": "add_header X-A b;"})+
		h.Ingress{Name: "late", Host: "shop.test", Paths: []string{"/late app"}, Created: 1,
			Annotations: annotations{"server-snippet": "deny all;"}}.YAML())
	h.Contains(t, "the status", s.CallInspect("GetStatus"), "server-snippet]: Ingress default/shop sets it for the whole host")
}
