package ingress

import (
	"testing"

	h "cuttle.dev/tests/harness"
)

// regexHost returns two Ingresses in regex mode, of which the second refuses every client.
func regexHost(name string, open, closed []string) string {
	options := annotations{"use-regex": "true"}
	return h.Ingress{Name: name + "-open", Host: name + ".test", Paths: open, Annotations: options}.YAML() +
		h.Ingress{Name: name, Host: name + ".test", Paths: closed, Annotations: options}.YAML() + `---
apiVersion: cuttle.dev/v1alpha1
kind: TrafficPolicy
metadata: {namespace: default, name: ` + name + `}
spec:
  targetRefs: [{group: networking.k8s.io, kind: Ingress, name: ` + name + `}]
  defaults: {ipRules: {allow: [192.0.2.1]}}
`
}

func TestNoSpellingEvadesAGuardedRegexAndOrdinaryPathsAreServed(t *testing.T) {
	t.Parallel()
	s := serve(t, echoServices(t, "app", "other")+
		regexHost("narrow", []string{"/ app", "/admin/public/.* app"},
			[]string{"/admin/.+ app", "/projects/[^/]+/keys app", "/same/(.*) app", "/apart/(.*) other", "/a:b app"})+
		regexHost("wide", []string{"/public/ app", "/caf.+ app"}, []string{"/ app"})+
		regexHost("except", []string{"/ app"}, []string{"/(?!health$|static/) app"}))
	for host, answers := range map[string]map[string]string{
		"narrow.test": {
			"/": "app", "/administrator": "app", "/admin/public/x": "app", "/ADMIN/PUBLIC/x": "app", "/admin/public/a%2Fb": "app",
			"/projects/a%2Fb": "app", "/a%20b;v=1": "app", "/apart": "app",
			"/admin/x": "403", "/ADMIN/x": "403", "/%61dmin/x": "403", "/admin%2Fx": "403", "/a%3Ab": "403", "/admin/%FF%0A": "403",
			"/admin;v=1/x": "400", "/x/..;/admin/x": "400", "/x/..%2Fadmin/x": "400", "/admin%5Cx": "400", "/admin./x": "400",
			"/%2Fadmin/x": "400", "/admin/public/..%2Fx": "400", "/admin/public%2Fx": "400", "/projects/a%2Fb/keys": "400", "/same": "400",
		},
		"wide.test": {
			"/public/x": "app", "/PUBLIC/x": "app", "/public/a%2Fb": "app", "/public/a%20b": "app", "/caf%C3%A9": "app",
			"/x": "403", "/public%2Fx": "400", "/%70ublic/x": "400", "/public/..%2Fx": "400", "/public/..;/x": "400",
		},
		"except.test": {
			"/health": "app", "/static/": "app", "/static/a%2Fb": "app",
			"/health/": "403", "/x": "403", "/static/..%2Fx": "400", "/static%2Fx": "400",
		},
	} {
		for path, want := range answers {
			h.Equal(t, host+path, answerOf(h.Dial(t, s.HTTP).Get(path, "Host: "+host)), want)
		}
	}
}

func TestExplainFollowsSearchesWildcardsAndTheDefaultCertificate(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	h.WriteFile(t, dir, "all.yaml", echoServices(t, "app", "wild")+regexHost("a", []string{"/ app"}, []string{"/admin/.+ app"})+
		h.Ingress{Name: "wild", Host: "*.test", Paths: []string{"/ wild"}}.YAML())
	for url, want := range map[string]string{
		"https://a.test/x":           "Ingress default/a-open",
		"https://a.test/ADMIN%2Fx":   "ip_rules",
		"https://a.test/admin;v=1/x": "400",
		"https://b.test/":            "Service default/wild",
		"https://c.b.test/":          "404",
	} {
		h.Contains(t, url, h.Try(t, "", h.AgentBinary(), "explain", "--manifests", dir, url).Stdout, want)
	}
}
