package explain

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	h "cuttle.dev/tests/harness"
)

type part struct {
	Resources []struct {
		Name            string
		Route, Listener *struct{ Source source }
		Cluster         *struct{}
	}
}

// contents returns the names of the routes, listeners and clusters in grpcurl's output.
func contents(t *testing.T, output string) (names []string) {
	for decoder := json.NewDecoder(strings.NewReader(output)); ; {
		var next part
		err := decoder.Decode(&next)
		if err == io.EOF {
			return names
		}
		h.Must(t, err)
		for _, resource := range next.Resources {
			switch {
			case resource.Route != nil:
				names = append(names, resource.Route.Source.Name)
			case resource.Listener != nil:
				names = append(names, resource.Listener.Source.Name)
			case resource.Cluster != nil:
				names = append(names, resource.Name)
			}
		}
	}
}

func TestSnapshotsAreFilteredByGatewayHostAndNamespace(t *testing.T) {
	s := serve(t, h.GatewayYAML("other", h.HTTPListener(h.NewPort()))+h.HTTPRouteYAML("inner", "other", "/", "web")+
		route("blog", "hostnames: [blog.test], rules: [{"+toWeb+"}]")+
		route("shop/cart", "hostnames: ['*.shop.test'], rules: [{backendRefs: [{name: cart, port: 80}]}]")+h.ServiceYAML("shop/cart"))
	for request, want := range map[string]string{
		`{}`:                           "edge other blog inner cart default/web:80 shop/cart:80",
		`{"gateway": "default/other"}`: "other inner default/web:80",
		`{"gateway": "edge", "host": "EU.shop.test"}`: "edge cart shop/cart:80",
		`{"host": "blog.test"}`:                       "edge other blog inner default/web:80",
		`{"namespace": "shop"}`:                       "edge cart shop/cart:80",
		`{"gateway": "absent"}`:                       "",
	} {
		h.Equal(t, request, strings.Join(contents(t, s.grpcurl("GetSnapshot", request)), " "), want)
	}
}

func TestAWatchSaysWhatChangedAndWhichObjectCausedIt(t *testing.T) {
	s := serve(t, h.HTTPRouteYAML("app", "edge", "/", "web"))
	watch := h.Start(t, "grpcurl", "-plaintext", "-d", `{"host": "a.test"}`, s.Inspect, "cuttle.v1.Inspect/WatchSnapshots")
	read := 0
	next := func(parts ...string) {
		t.Helper()
		h.Eventually(t, func() error {
			text := watch.Output()[read:]
			if !strings.HasSuffix(text, "\n}\n") || !hasAll(strings.Join(strings.Fields(text), ""), parts...) {
				return fmt.Errorf("the watch lacks %q:\n%s", parts, text)
			}
			read += len(text)
			return nil
		})
	}
	next(`"version":"1"`, "HTTPRoute/default/app")

	s.write("other.yaml", route("other", "hostnames: [b.test], rules: [{"+toWeb+"}]"))
	s.AwaitMetric(2, "cuttle_agent_snapshot_version")
	s.write("policy.yaml", policy("slow", "HTTPRoute/app", "defaults: {timeouts: {request: 7s}}"))
	next(`"version":"3"`, `"base_version":"1"`, `"request":"7s"`,
		`"object":{"kind":"TrafficPolicy","namespace":"default","name":"slow"},"action":"ACTION_CREATED"`)
	h.Equal(t, "what the watch has shown", strings.Join(contents(t, watch.Output()), " "), "edge app default/web:80 app")

	s.write("app.yaml", h.ServiceYAML("unused"))
	next(`"removed":[{"kind":"RESOURCE_KIND_`, `"kind":"HTTPRoute","namespace":"default","name":"app"},"action":"ACTION_DELETED"`)
	h.Contains(t, "the changes", s.grpcurl("ListChanges", "{}"), `"slow"`, `"other"`, "ACTION_DELETED")
	s.Stop()
	watch.Wait()
}

func TestNoAnswerShowsASecret(t *testing.T) {
	cert := h.NewCA(t).Issue("a.test")
	pasted := *cert
	pasted.PEM += cert.KeyPEM
	set := "{type: %sHeaderModifier, %sHeaderModifier: {set: [{name: x-one, value: hush-set}], add: [{name: x-two, value: hush-add}]}}"
	filters := fmt.Sprintf("filters: ["+set+", "+set+"]", "Request", "request", "Response", "response")
	s := serve(t, pasted.SecretYAML("cert")+
		h.GatewayYAML("secure", fmt.Sprintf("{name: https, protocol: HTTPS, port: %d, tls: {certificateRefs: [{name: cert}]}}", h.NewPort()))+
		"---\napiVersion: v1\nkind: Secret\nmetadata: {name: keys}\nstringData: {k: hush-key}\n"+
		route("app", "rules: [{"+filters+", backendRefs: [{name: web, port: 80, "+filters+"}]}]")+
		route("door", `rules: [{matches: [{headers: [{name: X-Api-Key, value: hush-header}], queryParams: [{name: token, value: hush-query}]}], `+toWeb+"}]")+
		policy("guard", "HTTPRoute/app", `defaults: {apiKey: {keys: [{name: ci, keyRef: {name: keys, key: k}}]},
			healthCheck: {path: '/healthz?token=hush-check'},
			forwardAuth: {url: 'http://auth.test/check?code=hush-url'},
			errorPages: {pages: [{statuses: ['500'], body: sorry, headers: {X-Debug: hush-page}}]}}`))

	explanation := s.explain("-H", "Authorization: Bearer hush-client", s.url)
	h.Contains(t, "the explanation", explanation, "x-one: [redacted]", "x-two: [redacted]", "x-api-key = [redacted]", "sorry", "auth.test/check")
	snapshot := s.grpcurl("GetSnapshot", "{}")
	h.Contains(t, "the snapshot", snapshot, "x-one", `"certificates": "`+base64.StdEncoding.EncodeToString([]byte(cert.PEM))+`"`)
	for what, text := range map[string]string{
		"the explanation": explanation,
		"the snapshot":    snapshot,
		"Explain":         s.grpcurl("Explain", fmt.Sprintf(`{"url": %q}`, s.url)),
		"GetStatus":       s.grpcurl("GetStatus", `{"expiry_warning": "99999999s"}`),
		"ListRoutes":      s.grpcurl("ListRoutes", "{}"),
		"ListChanges":     s.grpcurl("ListChanges", "{}"),
	} {
		lacks(t, what, text, "hush", base64.StdEncoding.EncodeToString([]byte("hush-key")), "private_key", "PRIVATE KEY")
	}
	lacks(t, "a search for a secret", s.grpcurl("ListRoutes", `{"search": "hush"}`), "door")
}

func TestALoadedFiltersConfigShowsItsKeysAndNoValues(t *testing.T) {
	s, modules := newSite(t, ""), t.TempDir()
	h.Run(t, "cc", "-shared", "-fPIC", "-I", h.InCheckout("filters/abi"), h.InCheckout("filters/examples/delay.c"),
		"-o", filepath.Join(modules, "delay.so"))
	s.write("app.yaml", h.HTTPRouteYAML("app", "edge", "/", "web")+policy("slow", "HTTPRoute/app",
		"defaults: {filters: [{name: slow, id: delay, config: {milliseconds: 4711}}]}"))
	s.Server = h.StartAgent(t, "--manifests", s.dir, "--filter-dir", modules)
	for what, text := range map[string]string{
		"the explanation":         s.explain(s.url),
		"the offline explanation": s.offline("--filter-dir", modules, s.url),
		"the snapshot":            s.grpcurl("GetSnapshot", "{}"),
		"Explain":                 s.grpcurl("Explain", fmt.Sprintf(`{"url": %q}`, s.url)),
	} {
		if !regexp.MustCompile(`milliseconds\W+(value\W+)?\[redacted\]`).MatchString(text) {
			t.Errorf("%s does not show the key without its value:\n%s", what, text)
		}
	}
}

func TestEveryCallWorksFromGrpcurlAt40000Routes(t *testing.T) {
	const routes, perFile = 40_000, 5000
	s := serve(t, "")
	var yaml strings.Builder // JSON is much the quicker to read
	for i := range routes {
		fmt.Fprintf(&yaml, `{"apiVersion": "gateway.networking.k8s.io/v1", "kind": "HTTPRoute", "metadata": {"name": "r%d"}, "spec": {
 "parentRefs": [{"name": "edge"}], "hostnames": ["h%d.test"], "rules": [{"matches": [{"path": {"value": "/p%[1]d"}}], "backendRefs": [{"name": "web", "port": 80}]}]}}
`, i, i%100)
		// A file at a time, so that no one wait is long on a busy machine.
		if (i+1)%perFile == 0 {
			s.write(fmt.Sprint(i, ".json"), yaml.String())
			s.AwaitMetric(float64(1+(i+1)/perFile), "cuttle_agent_snapshot_version")
			yaml.Reset()
		}
	}
	h.Equal(t, "routes, a listener and a cluster", len(contents(t, s.grpcurl("GetSnapshot", "{}"))), routes+2)
	h.Equal(t, "those of one host", len(contents(t, s.grpcurl("GetSnapshot", `{"host": "h7.test"}`))), routes/100+2)
	explain := func(path string) explanation {
		return parse(t, s.grpcurl("Explain", fmt.Sprintf(`{"url": %q}`, s.at("h99.test", path))))
	}
	h.Equal(t, "the winner", explain("/p39999/x").Winner.Route.Name, "r39999")
	h.Equal(t, "the nearest", explain("/p39998").Nearest[0].Route.Name, "r39998")
	h.Contains(t, "the status", s.grpcurl("GetStatus", "{}"), `"attached_routes": 40000`)
	h.Contains(t, "the routes", s.grpcurl("ListRoutes", `{"search": "/p39999"}`), `"found": 1,`, `"total": 40000`)

	watch := h.Start(t, "grpcurl", "-plaintext", "-d", `{"host": "new.test"}`, s.Inspect, "cuttle.v1.Inspect/WatchSnapshots")
	watch.AwaitOutput("edge")
	s.write("new.yaml", route("new", "hostnames: [new.test], rules: [{"+toWeb+"}]"))
	watch.AwaitOutput("ACTION_CREATED")
	s.Stop()
	watch.Wait()
}
