package ingresscluster

import (
	"fmt"
	"net"
	"strings"
	"testing"

	h "cuttle.dev/tests/harness"
)

// Faulty ones, as a repository may hold them. CLASS stands for their class.
var faulty = map[string]string{
	"an old version":  "{apiVersion: networking.k8s.io/v1beta1, kind: Ingress, metadata: {name: a, annotations: {kubernetes.io/ingress.class: CLASS}}, spec: {backend: {}}}",
	"the first group": "{apiVersion: extensions/v1beta1, kind: Ingress, metadata: {name: a, annotations: {kubernetes.io/ingress.class: CLASS}}}",
	"a patch":         "{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: a}, spec: {ingressClassName: CLASS}}",
	"a placeholder":   "{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: a}, spec: {ingressClassName: CLASS, rules: [{host: $HOST}]}}",
	"a repeated key":  "{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: a, name: a}, spec: {ingressClassName: CLASS, rules: [{}]}}",
	"no apiVersion":   "{kind: Ingress, metadata: {name: a}, spec: {ingressClassName: CLASS, rules: [{}]}}",
	"a misspelt kind": "{apiVersion: networking.k8s.io/v1, kind: ingress, metadata: {name: a}, spec: {ingressClassName: CLASS, rules: [{}]}}",
	"in a list":       "{apiVersion: v1, kind: List, items: [{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: a}, spec: {ingressClassName: CLASS}}]}",
	"twice": "{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: a}, spec: {ingressClassName: CLASS, rules: [{}]}}\n---\n" +
		"{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: a}, spec: {ingressClassName: CLASS, rules: [{}]}}",
	"cut off":        "{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: a}, spec: {ingressClassName: CLASS, rules: [{}]}}\n---\ntls: []",
	"Kong's plugins": "{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: a, annotations: {konghq.com/plugins: b}}, spec: {ingressClassName: CLASS, rules: [{}]}}",
	"beside a faulty Service": "{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: a}, spec: {ingressClassName: CLASS, rules: [{}]}}\n---\n" +
		"{apiVersion: v1, kind: Service, metadata: {name: b}, spec: {ports: [{port: 0}]}}",
	"its class": "{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: a}, spec: {rules: [{}]}}\n---\n" +
		"{apiVersion: networking.k8s.io/v1beta1, kind: IngressClass, metadata: {name: CLASS}}",
}

func validate(t *testing.T, yaml string, args ...string) h.Result {
	t.Helper()
	return h.Try(t, yaml, h.AgentBinary(), append([]string{"validate", "--manifests", "-"}, args...)...)
}

func TestValidateBlamesOnlyIngressesOfOurClasses(t *testing.T) {
	for name, yaml := range faulty {
		yaml = strings.ReplaceAll(yaml, "CLASS", "traefik")
		if result := validate(t, yaml); result.Code != 0 {
			t.Errorf("%s, of another class: %+v", name, result)
		}
		if result := validate(t, yaml, "--ingress-class", "traefik"); result.Code != 1 {
			t.Errorf("%s, of our class: %+v", name, result)
		}
	}

	const classless = "{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: a}, spec: {}}\n"
	h.Equal(t, "the exit code without a class", validate(t, classless).Code, 0)
	dir := t.TempDir()
	h.WriteFile(t, dir, "class.yaml", defaultClass)
	h.Equal(t, "the exit code with a default class", validate(t, classless, "--manifests", dir).Code, 1)
}

const defaultClass = "{apiVersion: networking.k8s.io/v1, kind: IngressClass, metadata: {name: cuttle, annotations: {ingressclass.kubernetes.io/is-default-class: 'true'}}}"

func TestValidateSaysWhatItPassedOverAndWhereAFaultIs(t *testing.T) {
	yaml := ofClass("nginx", ingress("shop", "shop.example"))
	h.Contains(t, "the report", validate(t, yaml).Stdout, "passed over: ", "Ingress shop/web: its class is nginx", "--ingress-class nginx", "no faults")

	yaml += "---\napiVersion: v1\nkind: ConfigMap\nmetadata: {namespace: a, name: b}\ndata:\n  no-such-key: c\n"
	config := h.WriteFile(t, t.TempDir(), "config.yaml", "kubernetes: {ingress: {config_map: a/b}}")
	h.Contains(t, "the report", validate(t, yaml, "--ingress-class", "nginx", "-c", config).Stdout,
		"Ingress shop/web: spec.rules[0].http.paths[0]", "Service shop/web does not exist", "ConfigMap a/b: data", "no-such-key", "2 faults")
}

func TestExplainFollowsAnIngress(t *testing.T) {
	web, canary := ingress("shop", "shop.example"), h.Ingress{Name: "shop/canary", Host: "new.example", Paths: []string{"/ web"}}
	web.Secret, web.Paths = "cert", []string{"/api/(.*) web"}
	web.Annotations = map[string]string{"rewrite-target": "/v1/$1", "use-regex": "true", "denylist-source-range": "10.0.0.0/8",
		"configuration-snippet": `proxy_set_header X-Pin "hidden-1"; if ($http_x_token = "hidden-2") { return 403; }`}
	canary.Annotations = map[string]string{"canary": "true"}
	dir := t.TempDir()
	h.WriteFile(t, dir, "a.yaml", h.ServiceYAML("shop/web", h.NewAddr())+h.NewCA(t).Issue("shop.example").SecretYAML("shop/cert")+web.YAML()+canary.YAML())
	explain := func(args ...string) string {
		return strings.Join(strings.Fields(h.Try(t, "", h.AgentBinary(), append([]string{"explain"}, args...)...).Stdout), " ")
	}

	h.Contains(t, "the redirect", explain("--manifests", dir, "http://shop.example/api/a"), "308", "redirects to https://shop.example/api/a")
	h.Contains(t, "the rewrite", explain("--manifests", dir, "https://shop.example/api/a"), "Forwarded to Service shop/web", "transform of Ingress shop/web", "GET /v1/a")
	h.Contains(t, "the answer", explain("--manifests", dir, "https://shop.example/api/a", "-H", "X-Token: hidden-2"), "403")
	h.Contains(t, "the refusal", explain("--manifests", dir, "https://shop.example/api/a", "--from", "10.0.0.1"),
		"403 filter_reply: The IP rules of Ingress shop/web refuse")
	h.Contains(t, "the refused one", explain("--manifests", dir, "http://new.example/"), "No Ingress has this host", "Ingress shop/canary", "NoMainIngress")

	https := h.NewAddr()
	agent, _ := serveFiles(t, dir, https)
	agent.AwaitProbe("/readyz", 200)
	live := explain("--inspect", agent.Inspect, fmt.Sprint("https://shop.example:", h.PortOf(https), "/api/a"))
	h.Contains(t, "a running agent's explanation", live, "may first redirect", "answer 403", "to /v1/$1", "set X-Pin")
	routes := agent.CallInspect("ListRoutes")
	h.Contains(t, "the console's routes", routes, `"Ingresses"`, "shop.example", "NoMainIngress")
	for _, text := range []string{live, routes, agent.CallInspect("GetSnapshot")} {
		if strings.Contains(text, "hidden-") {
			t.Errorf("a snippet's value is shown:\n%s", text)
		}
	}
	agent.AwaitMetric(1, "cuttle_agent_faulty_objects", `kind="Ingress"`)
}

// serveFiles returns an agent of a folder, and the address of its HTTP port.
func serveFiles(t *testing.T, dir, https string) (*h.Server, string) {
	addr := h.NewAddr()
	config := h.WriteFile(t, t.TempDir(), "config.yaml",
		fmt.Sprintf("kubernetes: {ingress: {http_port: %d, https_port: %d}}", h.PortOf(addr), h.PortOf(https)))
	return h.LaunchAgent(t, "-c", config, "--manifests", dir), addr
}

func TestOnlyAFaultyIngressOfOursHoldsOtherFilesBack(t *testing.T) {
	dir, service := t.TempDir(), h.ServiceYAML("shop/web", h.NewBackend(t, "shop").Addr)
	h.WriteFile(t, dir, "a.yaml", service+ingress("shop", "a.example").YAML()+"---\n"+strings.ReplaceAll(faulty["an old version"], "CLASS", "traefik"))
	h.WriteFile(t, dir, "b.yaml", "{apiVersion: networking.k8s.io/v1, kind: Ingress, metadata: {name: admin}, spec: {rulez: []}}")
	agent, addr := serveFiles(t, dir, h.NewAddr())
	h.Await(t, h.ServedBy("shop"), "http://"+addr+"/", "Host: a.example")

	// That makes the one without a class ours.
	h.WriteFile(t, dir, "class.yaml", defaultClass)
	agent.AwaitOutput("b.yaml may hold a policy")
	h.WriteFile(t, dir, "c.yaml", h.Ingress{Name: "shop/new", Host: "c.example", Paths: []string{"/ web"}}.YAML())
	agent.AwaitOutput("from " + dir + "/c.yaml")
	h.Get(t, "http://"+addr+"/", "Host: c.example").Want(404)
	h.WriteFile(t, dir, "b.yaml", "# Nothing.")
	h.Await(t, h.ServedBy("shop"), "http://"+addr+"/", "Host: c.example")
}

func TestAPortThatCannotBeBoundIsReportedOnce(t *testing.T) {
	dir, https := t.TempDir(), h.NewAddr()
	taken, err := net.Listen("tcp", fmt.Sprint(":", h.PortOf(https)))
	h.Must(t, err)
	defer taken.Close()
	second := h.Ingress{Name: "shop/second", Host: "b.example", Paths: []string{"/ web"}}
	h.WriteFile(t, dir, "a.yaml", h.ServiceYAML("shop/web", h.NewAddr())+ingress("shop", "a.example").YAML()+second.YAML())
	agent, _ := serveFiles(t, dir, https)
	status := awaitText(t, statusOf(t, agent), "IngressHost _", "kubernetes.ingress.https_port: a proxy cannot serve it")
	h.Equal(t, "reports of hosts", strings.Count(status, "IngressHost "), 1)
}
