package migrate

import (
	"fmt"
	"strings"
	"testing"

	h "cuttle.dev/tests/harness"
)

func TestIngressClassChoosesWhatIsServed(t *testing.T) {
	t.Parallel()
	backend := h.NewBackend(t, "web")
	dir := t.TempDir()
	h.WriteFile(t, dir, "all.yaml", h.ServiceYAML("web", backend.Addr)+ingress("old", "old.test", nil, "/ web")+
		h.Ingress{Name: "new", Host: "new.test", Paths: []string{"/ gone"}}.YAML())
	site := serveIngresses(t, dir)
	h.Equal(t, "the backend", site.get("http://old.test/").Want(200).Backend(), "web")
	site.get("http://new.test/").Want(404)

	h.Equal(t, "validate", cuttle(t, "", "validate", "--manifests", dir).Code, 1)
	h.Equal(t, "validate of nginx", cuttle(t, "", "validate", "--manifests", dir, "--ingress-class", "nginx").Code, 0)
	explained := cuttle(t, "", "explain", "--manifests", dir, "--ingress-class", "a", "--ingress-class", "nginx", "http://old.test/")
	h.Contains(t, "the explanation", explained.Stdout, "Service default/web")
	h.Equal(t, "a list in one word", cuttle(t, "", "validate", "--manifests", dir, "--ingress-class", "a,b").Code, 2)
}

func TestEachVerdictHasItsExitCode(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		with          annotations
		verdict, says string
		code          int
	}{
		{annotations{"proxy-body-size": "8m"}, "same", "", 0},
		{annotations{"session-cookie-hash": "sha1"}, "same", "it is unknown", 0},
		{annotations{"http2-push-preload": "true"}, "different", "http2-push-preload]: it is not supported", 3},
		{annotations{"enable-modsecurity": "true"}, "blocked", "answer 500", 1},
		{annotations{"whitelist-source-range": "10.0.0.0/33"}, "blocked", "answer 500", 1},
	} {
		r := check(t, ingress("web", "a.test", c.with, "/ web"))
		h.Equal(t, fmt.Sprint(c.with), []any{r.Ingresses[0].Verdict, r.code}, []any{c.verdict, c.code})
		h.Contains(t, "the findings", r.Ingresses[0].messages(), c.says)
	}
}

func TestOnlyTheUserWaivesAGuard(t *testing.T) {
	t.Parallel()
	yaml := ingress("web", "a.test", annotations{"enable-modsecurity": "true"}, "/ web")
	h.Equal(t, "the values", string(check(t, yaml).Values), `{"ingress":{"classes":["nginx"],"publishStatus":false}}`)
	waived := check(t, yaml, "--waive", "enable-modsecurity")
	h.Equal(t, "the verdict", waived.Ingresses[0].Verdict, "different")
	h.Contains(t, "the values", string(waived.Values), `"waive":["enable-modsecurity"]`)
}

func TestWhatIsNotAmongTheFilesIsNoVerdict(t *testing.T) {
	t.Parallel()
	r := check(t, ofNginx(h.Ingress{
		Name: "web", Host: "a.test", Paths: []string{"/ web:http"}, Secret: "tls",
		Annotations: annotations{"auth-type": "basic", "auth-secret": "users"},
	}.YAML()))
	h.Equal(t, "the verdicts", r.verdicts(), map[string]string{"default/web": "same > same"})
	h.Equal(t, "what was not seen", r.Unseen, []string{"Service default/web", "Secret default/tls", "Secret default/users"})
	h.Equal(t, "the exit code", r.code, 0)
}

// tenants needs all that ingress-nginx allows without asking.
func tenants() string {
	return ingress("shop/web", "a.test", nil, "/ web") + h.ServiceYAML("shop/web") +
		ingress("blog/web", "a.test", nil, "/blog web") + h.ServiceYAML("blog/web") +
		ingress("shop/previews", "*.b.test", nil, "/ web") + ingress("blog/preview", "blog.b.test", nil, "/ web") +
		ingress("shop/admin", "admin.test", annotations{"auth-url": "http://proxy.auth.svc.cluster.local/check"}, "/ web") +
		h.ServiceYAML("auth/proxy") +
		ingress("blog/drafts", "drafts.test", annotations{"auth-type": "basic", "auth-secret": "auth/users"}, "/ web") +
		dataObject("Secret", "auth/users", map[string]string{"auth": htpasswd}) +
		ingress("shop/docs", "docs.test", nil, "/ docs") +
		"---\n{apiVersion: v1, kind: Service, metadata: {namespace: shop, name: docs}, spec: {type: ExternalName, externalName: docs.example.com}}\n"
}

func TestValuesAndGrantsUnblockTenants(t *testing.T) {
	t.Parallel()
	r := check(t, tenants())
	for name, verdicts := range r.verdicts() {
		h.Contains(t, name, verdicts, "> same")
	}
	for _, name := range []string{"blog/web", "shop/admin", "blog/drafts", "shop/docs"} {
		h.Equal(t, name, r.verdicts()[name], "blocked > same")
	}
	h.Equal(t, "the values", string(r.Values), `{"ingress":{"classes":["nginx"],"publishStatus":false,"sharedHosts":[`+
		`{"host":"a.test","namespaces":["blog","shop"]},{"host":"blog.b.test","namespaces":["blog","shop"]}]},`+
		`"config":{"kubernetes":{"allow_external_names":true}}}`)
	h.Contains(t, "the warnings", strings.Join(r.Warnings, "\n"), "lets the namespace blog use Secret auth/users")

	rendered := h.RenderChart(t, migrate(t, tenants(), "-o", "values").Stdout)
	h.Contains(t, "the chart's config", rendered, "blog.b.test", "publish_status: false", "allow_external_names: true")
	grants := migrate(t, tenants(), "-o", "grants").Stdout
	h.Contains(t, "the grants", grants, "name: ingresses-from-shop", "name: proxy", "name: ingresses-from-blog", "name: users")
	h.Equal(t, "the grants that are still needed", len(check(t, tenants()+grants).Grants), 0)

	text := migrate(t, tenants())
	h.Contains(t, "the report", text.Stdout, "same      Ingress blog/web (blocked without the values and grants)",
		"sharedHosts:", "kind: ReferenceGrant", "7 Ingresses: 7 the same, 0 different, 0 blocked.")
	if strings.Contains(text.Stdout+text.Stderr, "W8r/") {
		t.Error("the report has a password's hash")
	}
}

func TestTheControllersArgumentsAreTakenOver(t *testing.T) {
	t.Parallel()
	yaml := controller("DaemonSet", "--enable-ssl-passthrough", "--default-ssl-certificate", "certs/default", "--watch-ingress-without-class=true") +
		dataObject("ConfigMap", "ingress-nginx/controller", map[string]string{"no-such-key": "1", "enable-ocsp": "true"}) +
		strings.Replace(ingress("bare", "a.test", annotations{"configuration-snippet": "add_header X-A b;"}, "/ web"), "ingressClassName: nginx,", "", 1) +
		h.Ingress{Name: "other", Host: "b.test", Paths: []string{"/ web"}}.YAML()
	r := check(t, yaml)
	h.Equal(t, "the values", string(r.Values), `{"ingress":{"classes":["nginx"],"publishStatus":false,"watchWithoutClass":true,`+
		`"sslPassthrough":true,"configMap":"ingress-nginx/controller","defaultCertificate":"certs/default"}}`)
	h.Equal(t, "the other classes", r.OtherClasses, map[string]int{"cuttle": 1})
	h.Equal(t, "the controller's verdict", r.Controller.Verdict, "different")
	h.Contains(t, "the controller's findings", r.Controller.messages(), "ConfigMap ingress-nginx/controller: data.enable-ocsp")
	h.Contains(t, "a dormant snippet", r.Ingresses[0].messages(), "allow-snippet-annotations is unset")
	h.Contains(t, "a flag's value", string(check(t, yaml, "--default-ssl-certificate", "a/b").Values), `"defaultCertificate":"a/b"`)
}

func TestInputThatCannotBeJudgedFails(t *testing.T) {
	t.Parallel()
	good := ingress("web", "a.test", nil, "/ web")
	for says, yaml := range map[string]string{
		"no Ingress of class nginx, but 1 of class cuttle": h.Ingress{Name: "web", Paths: []string{"/ web"}}.YAML(),
		"must start with /":                good + ingress("bad", "b.test", nil, "api web"),
		"networking.k8s.io/v1":             good + "---\n{apiVersion: extensions/v1beta1, kind: Ingress, metadata: {name: old}}\n",
		"invalid YAML":                     good + "---\na: b: c\n",
		"annotations that begin with a.io": good + controller("Deployment", "--annotations-prefix=a.io"),
	} {
		result := migrate(t, yaml)
		h.Equal(t, says, result.Code, 1)
		h.Contains(t, "the error", result.Stderr, says)
	}
	h.Contains(t, "the report", migrate(t, good+"---\n{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease}\n").Stdout, "Documents of other kinds: 1 HelmRelease.")
	for _, args := range [][]string{{"--kubeconfig", "a"}, {"--configmap", "a"}, {"--replay", "-"}, {"--emit", "-o", "json"}} {
		h.Equal(t, fmt.Sprint(args), migrate(t, good, args...).Code, 2)
	}
}

func TestAClusterIsOnlyRead(t *testing.T) {
	t.Parallel()
	k := h.StartKubernetes(t)
	var namespaces string
	for _, name := range []string{"shop", "blog", "auth", "ingress-nginx"} {
		namespaces += fmt.Sprintf("---\n{apiVersion: v1, kind: Namespace, metadata: {name: %s}}\n", name)
	}
	k.Apply(namespaces + tenants() + controller("Deployment", "--tcp-services-configmap=ingress-nginx/gone") +
		dataObject("ConfigMap", "ingress-nginx/controller", map[string]string{"hsts": "false"}) +
		ingress("shop/broken", "broken.test", annotations{"auth-type": "basic", "auth-secret": "gone"}, "/ web") + `---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: looker}
rules: [{apiGroups: ["", networking.k8s.io], resources: [services, ingresses], verbs: [list]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: looker}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: looker}
subjects: [{kind: User, name: looker}]
`)
	versions := func() string {
		return k.Kubectl("get", "ingresses,configmaps,events", "-n", "shop", "-o", "jsonpath={..resourceVersion}")
	}
	before := versions()
	r := decode(t, cuttle(t, "", "migrate", "--kubeconfig", k.Kubeconfig, "-o", "json"))
	h.Equal(t, "a Secret that is really missing", r.verdicts()["shop/broken"], "blocked > blocked")
	h.Equal(t, "one of another namespace", r.verdicts()["blog/drafts"], "blocked > same")
	h.Contains(t, "the values", string(r.Values), `"configMap":"ingress-nginx/controller"`)
	h.Contains(t, "the warnings", strings.Join(r.Warnings, "\n"), "ConfigMap ingress-nginx/gone, named by --tcp-services-configmap, does not exist")
	h.Equal(t, "the objects' versions", versions(), before)

	// What a user may not read is no verdict either.
	config := h.WriteFile(t, t.TempDir(), "config", k.Kubectl("config", "view", "--raw", "--flatten"))
	user := k.Kubectl("config", "view", "-o", "jsonpath={.users[0].name}")
	k.Kubectl("--kubeconfig", config, "config", "set", "users."+user+".act-as", "looker")
	r = decode(t, cuttle(t, "", "migrate", "--kubeconfig", config, "-o", "json"))
	h.Equal(t, "an unreadable Secret", r.verdicts()["shop/broken"], "same > same")
	h.Contains(t, "what was not seen", strings.Join(r.Unseen, "\n"), "Secret shop/gone")
	h.Contains(t, "the warnings", strings.Join(r.Warnings, "\n"), "cannot list deployments")

	h.Equal(t, "an unknown context", cuttle(t, "", "migrate", "--kubeconfig", config, "--context", "none").Code, 1)

	// The API server has checks of its own, in CEL.
	k.InstallGatewayAPI("standard")
	k.Apply(cuttle(t, "", "crd").Stdout + "---\n{apiVersion: v1, kind: Namespace, metadata: {name: cuttle-system}}\n")
	emitted := migrate(t, tenants()+pastTheLimits()+ingress("shop/pass", "pass.test", annotations{"ssl-passthrough": "true"}, "/ web"), "--emit")
	h.Eventually(t, func() error {
		if result := k.TryKubectl(emitted.Stdout, "create", "--dry-run=server", "-f", "-"); result.Code != 0 {
			return fmt.Errorf("%s", result.Stderr)
		}
		return nil
	})
}
