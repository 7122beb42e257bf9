package operator

import (
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	h "cuttle.dev/tests/harness"
)

var update = flag.Bool("update", false, "write testdata/*.out anew")

func stampedImage(t *testing.T) string {
	_, image, found := strings.Cut(h.Run(t, h.AgentBinary(), "version"), "deploys ")
	if !found {
		t.Fatal("cuttle version names no image")
	}
	return strings.TrimSpace(image)
}

func render(t *testing.T, yaml string) h.Result {
	return h.Try(t, "", h.AgentBinary(), "render", "--manifests", h.WriteFile(t, t.TempDir(), "all.yaml", yaml))
}

// Each testdata/NAME.yaml must give NAME.out, with no cluster. To write those anew:
//
//	tools/go test ./integration/operator -run Golden -update
func TestGoldenRenderings(t *testing.T) {
	files, _ := filepath.Glob(inCheckout("tests/integration/operator/testdata/*.yaml"))
	if len(files) == 0 {
		t.Fatal("there are no cases")
	}
	image := stampedImage(t)
	for _, file := range files {
		base := strings.TrimSuffix(file, ".yaml")
		t.Run(filepath.Base(base), func(t *testing.T) {
			result := h.Try(t, "", h.AgentBinary(), "render", "--manifests", file)
			got := strings.ReplaceAll(result.Stdout, image, "AS-STAMPED") + result.Stderr
			h.Equal(t, "it fails", result.Code == 1, result.Stderr != "")
			if *update {
				h.Must(t, os.WriteFile(base+".out", []byte(got), 0o644))
			}
			want, err := os.ReadFile(base + ".out")
			h.Must(t, err)
			if got != string(want) {
				t.Errorf("got:\n%s\nwant:\n%s", got, want)
			}
		})
	}
}

func offline(ns, name, parameters string) string {
	return (&scene{ns: ns}).dedicated(name, parameters, h.HTTPListener(80))
}

func TestOverridesCannotLiftATenantAboveTheirNamespace(t *testing.T) {
	pod := func(spec string) string { return "deployment: {spec: {template: {spec: {" + spec + "}}}}" }
	proxy := func(fields string) string { return pod("containers: [{name: proxy, " + fields + "}]") }
	const tenant, nobody = "only GatewayParameters in cuttle-system may set this", "no override may change this"
	for overrides, refusal := range map[string]string{
		pod("hostNetwork: true"):                                    tenant,
		pod("nodeName: control-plane"):                              tenant,
		pod("priorityClassName: system-node-critical"):              tenant,
		pod("automountServiceAccountToken: true"):                   tenant,
		pod("securityContext: null"):                                tenant,
		pod("volumes: [{name: host, hostPath: {path: /}}]"):         tenant,
		pod("volumes: [{name: credentials, projected: null}]"):      tenant,
		pod("containers: [{name: sidecar}]"):                        tenant,
		pod("initContainers: [{name: proxy}]"):                      tenant,
		pod("imagePullSecrets: [{name: other}]"):                    tenant,
		proxy("image: other"):                                       tenant,
		proxy("args: []"):                                           tenant,
		proxy("envFrom: [{secretRef: {name: other}}]"):              tenant,
		proxy("securityContext: {privileged: true}"):                tenant,
		proxy("readinessProbe: {httpGet: {host: other.test}}"):      tenant,
		"service: {spec: {type: ExternalName}}":                     tenant,
		"service: {spec: {ports: [{port: 9904, nodePort: 30000}]}}": tenant,
		"service: {spec: {ports: [{port: 80, targetPort: 9904}]}}":  tenant,
		"serviceAccount: {secrets: [{name: other}]}":                tenant,

		pod("serviceAccountName: admin"):                                                nobody,
		"deployment: {metadata: {namespace: kube-system}}":                              nobody,
		"deployment: {metadata: {ownerReferences: [{name: other}]}}":                    nobody,
		"deployment: {spec: {template: {metadata: {labels: null}}}}":                    nobody,
		"deployment: {metadata: {labels: {cuttle.dev/proxies: other}}}":                 nobody,
		"service: {spec: {externalIPs: [10.9.0.1]}}":                                    nobody,
		"service: {spec: {selector: {app: other}}}":                                     nobody,
		"service: {metadata: {annotations: {cuttle.dev/min-tls-version: 'something'}}}": nobody,
	} {
		parameters := "overrides: {" + overrides + "}"
		if result := render(t, offline("shop", "web", parameters)); result.Code != 1 || result.Stdout != "" || !strings.Contains(result.Stderr, "spec.overrides.") {
			t.Errorf("a tenant's %s gave %+v", overrides, result)
		} else if refusal == tenant {
			h.Contains(t, overrides, result.Stderr, tenant)
		}
		if result := render(t, offline(home, "web", parameters)); refusal == nobody {
			h.Contains(t, "the administrator's "+overrides, result.Stderr, nobody)
		} else {
			h.Equal(t, "faults of the administrator's "+overrides, result.Stderr, "")
		}
	}
}

func TestAGatewayThatAsksOnlyForClusterIPsGetsNoLoadBalancer(t *testing.T) {
	const balancer = "service: {type: LoadBalancer, loadBalancerClass: example.com/lb, externalTrafficPolicy: Local}"
	fields := regexp.MustCompile(`(?m)^  (?:type|clusterIP|loadBalancer\w+|externalTrafficPolicy): .*`)
	for addresses, want := range map[string][]string{
		"{routability: Cluster}":                   {"type: ClusterIP"},
		"{routability: Cluster, value: 10.96.0.9}": {"clusterIP: 10.96.0.9", "type: ClusterIP"},
		"{routability: Cluster, value: 10.96.0.9}, {value: 192.0.2.1}": {"clusterIP: 10.96.0.9", "externalTrafficPolicy: Local",
			"loadBalancerClass: example.com/lb", "loadBalancerIP: 192.0.2.1", "type: LoadBalancer"},
	} {
		result := render(t, strings.Replace(offline("shop", "web", balancer), "listeners:", "addresses: ["+addresses+"], listeners:", 1))
		h.Equal(t, "faults", result.Stderr, "")
		var got []string
		for _, line := range fields.FindAllString(result.Stdout, -1) {
			got = append(got, strings.ReplaceAll(line[2:], `"`, ""))
		}
		slices.Sort(got)
		h.Equal(t, "the Service for "+addresses, got, want)
	}
}

func TestGeneratedNamesFitAnyGatewayAndDiffer(t *testing.T) {
	long := strings.Repeat("a", 250)
	names := []string{"a.b", "a-b", "9lives", "g9lives", long + "x", long + "y", long[:56], long[:57], long[:51] + "." + long[:30]}
	var yaml string
	for _, name := range names {
		yaml += offline("shop", name, "")
	}
	out := render(t, yaml).Stdout
	seen := map[string]bool{}
	for _, match := range regexp.MustCompile(`kind: Service\nmetadata:\n  name: ([a-z]([-a-z0-9]{0,61}[a-z0-9])?)\n`).FindAllStringSubmatch(out, -1) {
		seen[match[1]] = true
	}
	h.Equal(t, "distinct DNS labels", len(seen), len(names))
	h.Equal(t, "valid gateway-name labels, on four objects and a pod",
		len(regexp.MustCompile(`gateway-name: [a-z0-9][-.a-z0-9]{0,61}[a-z0-9]\n`).FindAllString(out, -1)), 5*len(names))
}

func TestNoAddressFamilyIsAssumed(t *testing.T) {
	h.Contains(t, "the default", render(t, offline("shop", "web", "")).Stdout, "ipFamilyPolicy: PreferDualStack", `"--admin=:9904"`)
	for _, family := range []string{"IPv4", "IPv6"} {
		h.Contains(t, family, render(t, offline("shop", "web", "service: {ipFamilies: ["+family+"]}")).Stdout,
			"ipFamilies:\n    - "+family+"\n", "ipFamilyPolicy: SingleStack", `"--admin=:9904"`)
	}

	// That address stands for both families.
	admin := h.NewPort()
	proxy := h.Start(t, h.ProxyBinary(), "--tls-dir", t.TempDir(), "--agent", h.Local(h.NewPort()), fmt.Sprint("--admin=:", admin))
	proxy.AwaitOutput("admin listening")
	for _, host := range []string{h.PodIP, "[" + h.PodIPv6 + "]"} {
		h.Get(t, fmt.Sprintf("http://%s:%d/livez", host, admin)).Want(200)
	}
}

func TestServicesKeepTheClientsAddressAndPodsOutlastHealthChecks(t *testing.T) {
	fields := regexp.MustCompile(`(externalTrafficPolicy|minReadySeconds|terminationGracePeriodSeconds|\bseconds): \w+`)
	grace := func(seconds int) string {
		return fmt.Sprintf("overrides: {deployment: {spec: {template: {spec: {terminationGracePeriodSeconds: %d}}}}}", seconds)
	}
	for _, c := range []struct{ installation, parameters, want string }{
		{"", "", "Local 65 195 10"},
		{"", "service: {type: NodePort}", "Local 65 195 10"},
		{"", "service: {type: ClusterIP}", "130"},
		{"", "service: {type: ClusterIP, externalTrafficPolicy: Cluster}", "130"},
		{"", "service: {externalTrafficPolicy: Cluster}", "Cluster 65 195 10"},
		{"", "overrides: {service: {spec: {externalTrafficPolicy: Cluster}}, deployment: {spec: {minReadySeconds: 0}}}", "Cluster 65 195 0"},
		{"", grace(150), "Local 20 150 10"},
		{"", grace(10), "Local 10 10"},
		{"rollout: {preStopSleepSeconds: 0, minReadySeconds: 3}", "", "Local 130 3"},
	} {
		manifests := h.WriteFile(t, t.TempDir(), "all.yaml", installation(c.installation)+offline("shop", "web", c.parameters))
		var values []string
		for _, match := range fields.FindAllString(h.Run(t, h.AgentBinary(), "render", "--grace-seconds", "130", "--manifests", manifests), -1) {
			values = append(values, match[strings.Index(match, " ")+1:])
		}
		h.Equal(t, "the policy, sleep, grace period and time to be ready for "+c.installation+c.parameters, strings.Join(values, " "), c.want)
	}
}

func coreSources(t *testing.T) (all string) {
	for _, folder := range []string{"controller", "render"} {
		files, _ := filepath.Glob(inCheckout("agent/operator/" + folder + "/*"))
		if len(files) == 0 {
			t.Fatal("there are no sources in", folder)
		}
		for _, file := range files {
			content, err := os.ReadFile(file)
			h.Must(t, err)
			all += strings.ToLower(string(content))
		}
	}
	return all
}

func TestTheCoreNamesNoVariant(t *testing.T) {
	h.Equal(t, "the core says Hardened", strings.Contains(coreSources(t), "hardened"), false)
}

func TestTheImageIsStampedAndAReleaseMustNameIt(t *testing.T) {
	image := stampedImage(t)
	h.Contains(t, "the Deployment", render(t, offline("shop", "web", "")).Stdout, image)
	registry, _, _ := strings.Cut(image, "/")
	h.Equal(t, "the core names the registry", strings.Contains(coreSources(t), registry), false)

	status := func(variables ...string) h.Result {
		own := []string{"-u", "CUTTLE_VERSION", "-u", "CUTTLE_DEPLOY_VERSION"}
		return h.Try(t, "", "env", append(append(own, variables...), inCheckout("tools/build/status"))...)
	}
	h.Contains(t, "a release", status("CUTTLE_VERSION=1.0.0", "CUTTLE_DEPLOY_VERSION=v2").Stdout,
		"STABLE_CUTTLE_VERSION 1.0.0\n", "STABLE_CUTTLE_DEPLOY_VERSION v2\n")
	h.Contains(t, "another registry", status("CUTTLE_REGISTRY=registry.test:5000", "CUTTLE_IMAGE_PATH=team/gateway").Stdout,
		"STABLE_CUTTLE_REGISTRY registry.test:5000\n", "STABLE_CUTTLE_IMAGE_PATH team/gateway\n")
	h.Equal(t, "a release that deploys nothing", status("CUTTLE_VERSION=1.0.0").Code, 1)

	repository := t.TempDir()
	h.Run(t, "git", "init", "--quiet", "--initial-branch", "fix/ports", repository)
	h.Contains(t, "a development build", status("GIT_DIR="+repository+"/.git").Stdout, "STABLE_CUTTLE_DEPLOY_VERSION fix-ports\n")
}

func TestAClassThatSaysSharedForbidsDedicatedGateways(t *testing.T) {
	class := h.ObjectYAML("GatewayClass", "octopus", `controllerName: gateway.octopus.io/gateway-controller,
		parametersRef: {group: cuttle.dev, kind: GatewayParameters, namespace: cuttle-system, name: class}`)
	result := render(t, strings.Replace(class, "namespace: default, ", "", 1)+(&scene{ns: home}).parameters("class", "isolation: shared")+offline("shop", "web", "")+
		"---\n{apiVersion: gateway.octopus.io/v1alpha1, kind: OctopusGateway, metadata: {name: old}, spec: {isolation: dedicated}}\n")
	h.Equal(t, "what is rendered", result.Stdout, "")
	h.Contains(t, "the faults", result.Stderr, "dedicated in GatewayParameters shop/web, and shared in the class's", "dedicated in OctopusGateway default/old")
}

func TestATenantCannotGiveTheAccountACloudIdentity(t *testing.T) {
	gateway := strings.Replace(offline("shop", "web", ""), "infrastructure: {", "infrastructure: {annotations: {cloud.test/role: admin, team: shop}, ", 1)
	account, rest, _ := strings.Cut(render(t, gateway).Stdout, "kind: ConfigMap")
	h.Contains(t, "the account", account, "kind: ServiceAccount", "team: shop")
	h.Contains(t, "the other objects", rest, "cloud.test/role: admin")
	h.Equal(t, "the account has the role", strings.Contains(account, "cloud.test"), false)
}
