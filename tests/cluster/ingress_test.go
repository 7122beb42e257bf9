package cluster

import (
	"os"
	"strings"
	"testing"

	h "cuttle.dev/tests/harness"
)

// TestIngress has a release take over the class nginx, and replace the old controller's address.
func TestIngress(t *testing.T) {
	if os.Getenv("CUTTLE_TEST_NODE") == "" {
		t.Skip("this test would take over the Ingresses of your cluster's class nginx")
	}
	in := newInstall(t, rolloutValues()+"replicas: 1\nproxy: {workers: 2}\ningress: {classes: [nginx]}")
	const published, old = "{.status.loadBalancer.ingress[*].ip}", "192.0.2.1"
	ingress := h.Ingress{Name: in.tenant + "/shop", Host: "shop.example", Secret: "shop", Paths: []string{"/ backend"}}
	in.Apply(strings.Replace(ingress.YAML(), "ingressClassName: cuttle", "ingressClassName: nginx", 1))
	in.Kubectl("patch", "--namespace", in.tenant, "ingress/shop", "--subresource", "status", "--type", "merge",
		"--patch", `{"status": {"loadBalancer": {"ingress": [{"ip": "`+old+`"}]}}}`)

	address := in.field(in.system, "service/cuttle", published)
	in.AwaitField(published, address, "--namespace", in.tenant, "ingress/shop")
	ca := h.WriteFile(in, in.TempDir(), "ca.crt", in.ca.PEM)
	h.Eventually(in, func() error {
		result := h.Try(in, "", "curl", "--silent", "--show-error", "--fail", "--location", "--connect-timeout", "1", "--max-time", "20", "--cacert", ca,
			"--resolve", "shop.example:80:"+address, "--resolve", "shop.example:443:"+address, "--write-out", "%{url_effective}", "http://shop.example/cart")
		return check(strings.Contains(result.Stdout, `"/cart"`) && strings.HasSuffix(result.Stdout, "https://shop.example/cart"), "%+v", result)
	})
	h.Eventually(in, func() error {
		hosts := in.TryKubectl("", "get", "--namespace", in.system, "configmap/cuttle-"+class+"-ingress", "--output", "jsonpath={.data.hosts}").Stdout
		return check(strings.HasPrefix(hosts, "shop.example "+in.tenant), "the record has %q", hosts)
	})
}
