package cluster

import (
	"os"
	"strings"
	"testing"

	h "cuttle.dev/tests/harness"
)

// TestIngress is a cutover: the release first serves the class nginx beside its old controller, and
// then publishes its own address.
func TestIngress(t *testing.T) {
	if os.Getenv("CUTTLE_TEST_NODE") == "" {
		t.Skip("this test would take over the Ingresses of your cluster's class nginx")
	}
	in := newInstall(t, rolloutValues()+"replicas: 1\nproxy: {workers: 2}\ningress: {classes: [nginx], publishStatus: false}")
	const published, old = "{.status.loadBalancer.ingress[*].ip}", "192.0.2.1"
	ingress := h.Ingress{Name: in.tenant + "/shop", Host: "shop.example", Secret: "shop", Paths: []string{"/ backend"}}
	in.Apply(strings.Replace(ingress.YAML(), "ingressClassName: cuttle", "ingressClassName: nginx", 1))
	in.Kubectl("patch", "--namespace", in.tenant, "ingress/shop", "--subresource", "status", "--type", "merge",
		"--patch", `{"status": {"loadBalancer": {"ingress": [{"ip": "`+old+`"}]}}}`)

	address := in.field(in.system, "service/cuttle", published)
	served := func() error {
		result := h.Try(in, "", "curl", "--silent", "--show-error", "--fail", "--connect-timeout", "1", "--max-time", "20",
			"--cacert", h.WriteFile(in, in.TempDir(), "ca.crt", in.ca.PEM), "--resolve", "shop.example:443:"+address, "https://shop.example/cart")
		return check(strings.Contains(result.Stdout, `"/cart"`), "%+v", result)
	}
	h.Eventually(in, served)
	h.Equal(in, "the address while both run", in.field(in.tenant, "ingress/shop", published), old)

	in.helm("upgrade", "--set", "ingress.publishStatus=true")
	in.AwaitField(published, address, "--namespace", in.tenant, "ingress/shop")
	h.Eventually(in, served)
	h.Contains(in, "the record", in.field(in.system, "configmap/cuttle-"+class+"-ingress", "{.data.hosts}"), "shop.example "+in.tenant)
}
