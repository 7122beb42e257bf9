// Tests what the Helm chart renders, and what a real API server makes of it. tests/cluster runs it.
package chart

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	h "cuttle.dev/tests/harness"
)

func TestMain(m *testing.M) { h.Main(m) }

// inDeploy finds a path from the top of Bazel's runfiles, or from this package's folder.
func inDeploy(path string) string {
	if _, err := os.Stat("deploy"); err != nil {
		return filepath.Join("../../../deploy", path)
	}
	return filepath.Join("deploy", path)
}

func read(t *testing.T, path string) string {
	content, err := os.ReadFile(path)
	h.Must(t, err)
	return string(content)
}

func TestPlainManifestsAreCurrent(t *testing.T) {
	_, objects, _ := strings.Cut(read(t, inDeploy("manifests/cuttle.yaml")), "---\n")
	if strings.TrimSpace("---\n"+objects) != strings.TrimSpace(h.RenderChart(t, "")) {
		t.Error("deploy/manifests/cuttle.yaml differs from the chart: run deploy/manifests/generate")
	}
}

func TestChartCarriesEveryCRD(t *testing.T) {
	carried := h.Run(t, h.Helm(t), "show", "crds", h.Chart())
	files, _ := filepath.Glob(inDeploy("crds/*.yaml"))
	h.Equal(t, "CRDs", strings.Count(carried, "\nkind: CustomResourceDefinition\n"), max(len(files), 1))
	for _, file := range files {
		if !strings.Contains(carried, read(t, file)) {
			t.Errorf("the chart lacks %s", file)
		}
	}
}

func TestChartCarriesTheAdmissionPoliciesOfTheCRDs(t *testing.T) {
	expressions := regexp.MustCompile(`(?m)^ +dyn\(object\).*`)
	want := expressions.FindAllString(h.Run(t, h.AgentBinary(), "crd"), -1)
	if got := expressions.FindAllString(h.RenderChart(t, ""), -1); len(want) == 0 || !slices.Equal(got, want) {
		t.Error("the chart's admission policies differ from those of `cuttle crd`: run deploy/manifests/generate")
	}
}

func TestChartPassesLint(t *testing.T) { h.Run(t, h.Helm(t), "lint", "--strict", h.Chart()) }

func TestBadValuesAreRefusedByName(t *testing.T) {
	for values, want := range map[string]string{
		"replica: 3":                                          "'replica' not allowed",
		"topology: sidecar":                                   "/topology",
		"image: {tag: 1.2}":                                   "/image/tag",
		"image: {repository: 'cuttle:v1'}":                    "/image/repository",
		"agent: {workers: 2}":                                 "/agent/workers",
		"service: {spec: {selector: {}}}":                     "/service/spec/selector",
		"service: {ports: [{name: cuttle-tcp-80, port: 80}]}": "/service/ports/0/name",
		"config: {gateway: {shutdown_timeout: soon}}":         "/config/gateway/shutdown_timeout",
		"config: {kubernetes: {watch_namespaces: shop}}":      "/config/kubernetes/watch_namespaces",
		"ingress: {configMap: controller}":                    "/ingress/configMap",
		"ingress: {sharedHosts: [{host: a.test}]}":            "/ingress/sharedHosts/0",

		"{topology: agent, ingress: {classes: [nginx]}}":                                   "no Ingress would be served",
		"ingress: {httpPort: 443}":                                                         "are the same",
		"ingress: {ingressClass: {create: false, default: true}}":                          "creates no IngressClass",
		"{ingress: {configMap: a/b}, config: {kubernetes: {watch_namespaces: [shop]}}}":    "ingress.configMap is in the namespace a",
		"{topology: agent, operator: {enabled: false}}":                                    "operator.enabled is false",
		"{topology: agent, gatewayClass: {parameters: {isolation: shared}}}":               "runs no shared proxy",
		"{gatewayClass: {parameters: {isolation: dedicated}}, operator: {enabled: false}}": "needs the operator",
		"gatewayClass: {create: false, parameters: {isolation: dedicated}}":                "gatewayClass.create is false",
		"rbac: {clusterScoped: false}":                                                     "set config.kubernetes.watch_namespaces",
		"autoscaling: {enabled: true, minReplicas: 11}":                                    "more than autoscaling.maxReplicas",
	} {
		result := h.TryRenderChart(t, values)
		h.Equal(t, "helm's exit code for "+values, result.Code, 1)
		h.Contains(t, "the refusal of "+values, result.Stderr, want)
	}
}

func TestValuesReachTheObjects(t *testing.T) {
	for values, parts := range map[string][]string{
		"config: {gateway: {pre_stop_delay: 1m 500ms, shutdown_timeout: 1h2s}}": {"terminationGracePeriodSeconds: 3733\n", "--grace-seconds=3668\n"},
		"config: {gateway: {listen: '0.0.0.0:8080'}}":                           {"{name: listen, port: 8080}"},
		"image: {repository: 'example.com:5000/a/b', tag: '1.2'}": {
			`image: "example.com:5000/a/b:1.2"`, "registry: example.com:5000\n", "imagePath: a/b\n", `imageTag: "1.2"`},
		"image: {repository: acme/cuttle}":                      {"registry: docker.io\n", "imagePath: acme/cuttle\n"},
		"serviceMonitor: {enabled: true, labels: {team: edge}}": {"kind: ServiceMonitor", "team: edge", "{port: agent-admin,", "{port: proxy-admin,"},
		"config: {gateway: {workers: 4}}":                       {"--workers=4"},
		"{topology: colocated, proxy: {workers: 3}}":            {"--workers=3"},
	} {
		h.Contains(t, "the objects for "+values, h.RenderChart(t, values), parts...)
	}
}

func TestTheIngressClassAndTheClassesThatAreServed(t *testing.T) {
	created := regexp.MustCompile(`kind: IngressClass\nmetadata:\n  name: "(.*)"`)
	served := regexp.MustCompile(`ingress_classes:((?:\n +- .*)*)`)
	for values, want := range map[string]string{
		"":                                      "cuttle/- cuttle",
		"ingress: {classes: [nginx, cuttle]}":   "cuttle/- cuttle - nginx",
		"ingress: {ingressClass: {name: edge}}": "edge/- edge",
		"ingress: {ingressClass: {create: false}}":         "/- cuttle",
		"config: {kubernetes: {gateway_class: second}}":    "second/- second",
		"config: {kubernetes: {ingress_classes: [nginx]}}": "cuttle/- nginx",
		"ingress: {enabled: false}":                        "/",
		"ingress: null":                                    "/",
		"topology: agent":                                  "/",
	} {
		objects, name := h.RenderChart(t, values), ""
		if found := created.FindStringSubmatch(objects); found != nil {
			name = found[1]
		}
		classes := strings.Join(strings.Fields(served.FindStringSubmatch(objects)[1]), " ")
		h.Equal(t, "the created and the served classes for "+values, name+"/"+classes, want)
		h.Equal(t, "rights to Ingresses for "+values, strings.Contains(objects, "resources: [ingresses]"), classes != "")
	}
	h.Contains(t, "the class", h.RenderChart(t, "ingress: {ingressClass: {default: true}}"), `is-default-class: "true"`)
}

func TestEveryIngressValueReachesAConfigFileThatCuttleTakes(t *testing.T) {
	rendered := h.RenderChart(t, `ingress: {watchWithoutClass: true, publishStatus: false, sslPassthrough: true, httpPort: 8080, httpsPort: 8443,
  sharedHosts: [{host: "*.a.test", namespaces: ["*"]}], waive: [sub_filter], configMap: a/b, tcpServices: a/c, udpServices: a/d,
  defaultCertificate: a/e, defaultBackend: a/f}`, "--show-only", "templates/config.yaml")
	_, config, _ := strings.Cut(rendered, "cuttle.yaml: |\n")
	h.Contains(t, "the config file", config, "watch_without_class: true", "publish_status: false", "ssl_passthrough: true", "http_port: 8080",
		"https_port: 8443", "shared_hosts:", "- sub_filter", "config_map: a/b", "tcp_services: a/c", "udp_services: a/d",
		"default_certificate: a/e", "default_backend: a/f")
	result := h.Try(t, "", h.AgentBinary(), "validate", "--schema-only", "-c", h.WriteFile(t, t.TempDir(), "cuttle.yaml", config))
	if result.Code != 0 || strings.Contains(result.Stdout, "warning") {
		t.Errorf("%+v", result)
	}
}

func TestTheRightToListOtherGatewaysPoliciesCanBeLeftOut(t *testing.T) {
	h.Contains(t, "the default roles", h.ChartRBAC(t, ""), "securitypolicies]\n    verbs: [list]\n")
	h.Equal(t, "the right", strings.Contains(h.ChartRBAC(t, "rbac: {otherGatewaysPolicies: false}"), "envoyproxy"), false)
}

func TestPodsMayBeWatchedOnlyWhereThatHasAUse(t *testing.T) {
	const pool, backend = "inference.networking.k8s.io/v1/InferencePool", "gateway.networking.x-k8s.io/v1alpha1/XBackend"
	place := regexp.MustCompile(`(?m)^kind: (ClusterRole)$|^  namespace: "?([\w-]+)`)
	for _, c := range []struct{ values, served, want string }{
		{"", "v1", ""},
		{"", pool, "ClusterRole"},
		{"", backend, "ClusterRole"},
		{"rbac: {pods: true}", "v1", "ClusterRole"},
		{"rbac: {pods: false}", pool, ""},
		{"rbac: {podNamespaces: [a, b, a]}", pool, "a b"},
		{"config: {kubernetes: {watch_namespaces: [shop]}}", pool, "shop"},
	} {
		var places []string
		for object := range strings.SplitSeq(h.RenderChart(t, c.values, "--api-versions", c.served, "--show-only", "templates/agent-rbac.yaml"), "\n---\n") {
			if strings.Contains(object, "resources: [pods]\n    verbs: [list, watch]") {
				found := place.FindStringSubmatch(object)
				places = append(places, found[1]+found[2])
			}
		}
		h.Equal(t, fmt.Sprintf("the right for %q with %s", c.values, c.served), strings.Join(places, " "), c.want)
	}
}

func TestMetricsNeedATokenThatTheServiceMonitorHas(t *testing.T) {
	for values, want := range map[string]int{"": 2, "topology: colocated": 1, "topology: agent": 1} {
		objects := h.RenderChart(t, values)
		for _, text := range []string{"--metrics-token-file=/etc/cuttle-metrics/token\n", "name: metrics-token, mountPath: /etc/cuttle-metrics,"} {
			h.Equal(t, "containers with "+text+" for "+values, strings.Count(objects, text), want)
		}
		h.Contains(t, "the pod", objects, "{secretName: cuttle-metrics, optional: true}")
	}

	token := regexp.MustCompile(`(?s)kind: Secret\n.*?name: "cuttle-metrics".*?token: (\S{44})\n`)
	const monitored = "serviceMonitor: {enabled: true}"
	objects := h.RenderChart(t, monitored)
	h.Equal(t, "endpoints that send it", strings.Count(objects, "{credentials: {name: cuttle-metrics, key: token}}"), 2)
	first, second := token.FindStringSubmatch(objects), token.FindStringSubmatch(h.RenderChart(t, monitored))
	if first == nil || second == nil || first[1] == second[1] {
		t.Errorf("two installations must each get a token of their own:\n%s", objects)
	}
	h.Equal(t, "a Secret", token.MatchString(h.RenderChart(t, "serviceMonitor: {enabled: true, createToken: false}")), false)
}

func TestOnlyTheInstallationsOwnPullSecretsAreForTenants(t *testing.T) {
	installation := func(values string) string {
		_, rest, _ := strings.Cut(h.RenderChart(t, values, "--show-only", "templates/operator.yaml"), "kind: Installation")
		object, _, _ := strings.Cut(rest, "---")
		h.Contains(t, "the Installation", object, "imageTag")
		return object
	}
	const private = "imagePullSecrets: [{name: private}]"
	h.Equal(t, "pods with the chart's", strings.Count(h.RenderChart(t, private), "- name: private"), 2)
	h.Equal(t, "the Installation has it", strings.Contains(installation(private), "private"), false)
	h.Contains(t, "the Installation", installation("{"+private+", operator: {installation: {imagePullSecrets: [{name: narrow}]}}}"), "- name: narrow")
}

func TestTheEdgeKeepsTheClientsAddressAndOutlastsHealthChecks(t *testing.T) {
	fields := regexp.MustCompile(`(?:externalTrafficPolicy|minReadySeconds|terminationGracePeriodSeconds|\bseconds): (\w+)`)
	for values, want := range map[string]string{
		"":                           "Local 10 105 65 65",
		"topology: colocated":        "Local 10 105 65",
		"topology: agent":            "40",
		"service: {type: NodePort}":  "Local 10 105 65 65",
		"service: {type: ClusterIP}": "40",
		"service: {type: ClusterIP, spec: {externalIPs: [192.0.2.1]}}": "Local 10 105 65 65",
		"service: {spec: {externalTrafficPolicy: Cluster}}":            "Cluster 10 105 65 65",
		"rollout: {minReadySeconds: 0, preStopSleepSeconds: 0}":        "Local 0 40",
	} {
		var got []string
		objects := h.RenderChart(t, values, "--show-only", "templates/services.yaml", "--show-only", "templates/deployment.yaml")
		for _, match := range fields.FindAllStringSubmatch(objects, -1) {
			got = append(got, match[1])
		}
		h.Equal(t, "the policy, time to be ready, grace period and sleeps for "+values, strings.Join(got, " "), want)
	}
	h.Contains(t, "the Installation", h.RenderChart(t, "rollout: {preStopSleepSeconds: 0}"), "preStopSleepSeconds: 0\n")
}

func TestEveryContainerRunsTheOneImageAndIsProbedOnBothFamilies(t *testing.T) {
	objects := h.RenderChart(t, "image: {repository: example.com/a, tag: b}")
	// An address with no host stands for both families.
	for _, text := range []string{" image: ", ` image: "example.com/a:b"`, "--admin=", "--admin=:"} {
		h.Equal(t, "containers with "+text, strings.Count(objects, text), 3)
	}
}

func TestWithAnAPIServer(t *testing.T) {
	cluster := h.StartKubernetes(t)
	cluster.Kubectl("apply", "--server-side", "--filename", inDeploy("crds"))
	cluster.InstallGatewayAPI("standard", "gatewayclasses")
	for _, name := range []string{"cuttle-system", "shop", "blog"} {
		cluster.Kubectl("create", "namespace", name)
	}
	cluster.Kubectl("label", "namespace", "cuttle-system", "pod-security.kubernetes.io/warn=restricted")

	t.Run("every topology is valid and restricted", func(t *testing.T) {
		for values, containers := range map[string]string{
			"": "agent proxy operator",
			"{topology: colocated, operator: {enabled: false}, autoscaling: {enabled: true}}":                 "agent",
			"{topology: agent, imagePullSecrets: [{name: a}], operator: {installation: {variant: Hardened}}}": "agent operator",
		} {
			result := dryRun(t, cluster, values, `{range .items[?(@.kind=="Deployment")]}{.spec.template.spec.containers[*].name} {end}`)
			h.Equal(t, "the containers for "+values, strings.TrimSpace(result), containers)
		}
	})

	t.Run("only the agent has the token, and no root is writable", func(t *testing.T) {
		const edge = `.items[?(@.spec.template.spec.serviceAccountName=="cuttle")].spec.template.spec`
		h.Equal(t, "automount", dryRun(t, cluster, "", "{"+edge+".automountServiceAccountToken}"), "false")
		h.Equal(t, "the proxy's mounts", dryRun(t, cluster, "", "{"+edge+`.containers[?(@.name=="proxy")].volumeMounts[*].name}`), "tls metrics-token")
		h.Equal(t, "read-only roots", dryRun(t, cluster, "", "{..readOnlyRootFilesystem}"), "true true true")
	})

	t.Run("the kubelet has no cause to restart the container beside a proxy", func(t *testing.T) {
		const agent = `..containers[?(@.name=="agent")]`
		for values, supervised := range map[string]bool{"": true, "topology: colocated": false, "topology: agent": false} {
			h.Equal(t, "--supervise for "+values, strings.Contains(dryRun(t, cluster, values, "{"+agent+".args}"), "--supervise"), supervised)
			probes := dryRun(t, cluster, values, "{"+agent+".livenessProbe}{"+agent+".readinessProbe}")
			h.Equal(t, "no probes after the start for "+values, probes == "", supervised)
		}
	})

	t.Run("a rollout waits for an agent that lasts", func(t *testing.T) {
		const agent = `..containers[?(@.name=="agent")]`
		h.Contains(t, "the agent", dryRun(t, cluster, "", "{"+agent+".args}{"+agent+".startupProbe}"), "--startup-seconds=10", "/startupz")
	})

	t.Run("containers are told their memory limits, unless the user says otherwise", func(t *testing.T) {
		const limit = `..env[?(@.name=="CUTTLE_MEMORY_LIMIT")]`
		for values, want := range map[string]string{
			"":                                    "limits.memory limits.memory/",
			"topology: colocated":                 "limits.memory/",
			"proxy: {env: [{name: A, value: b}]}": "limits.memory limits.memory/",
			"proxy: {env: [{name: CUTTLE_MEMORY_LIMIT, value: '7'}]}": "limits.memory/7",
		} {
			h.Equal(t, "the limits for "+values, dryRun(t, cluster, values, "{"+limit+".valueFrom.resourceFieldRef.resource}/{"+limit+".value}"), want)
		}
	})

	t.Run("an autoscaler owns the replica count", func(t *testing.T) {
		deployment := h.RenderChart(t, "autoscaling: {enabled: true}", "--show-only", "templates/deployment.yaml")
		h.Equal(t, "replicas is set", strings.Contains(deployment, "replicas:"), false)
	})

	t.Run("the config file is one that Cuttle takes", func(t *testing.T) {
		var data map[string]string
		h.Must(t, json.Unmarshal([]byte(dryRun(t, cluster, "config: {gateway: {max_connections: 1000000}}",
			`{.items[?(@.kind=="ConfigMap")].data}`)), &data))
		result := h.Try(t, "", h.AgentBinary(), "validate", "-c", h.WriteFile(t, t.TempDir(), "cuttle.yaml", data["cuttle.yaml"]))
		if result.Code != 0 || strings.Contains(result.Stdout+result.Stderr, "no effect") {
			t.Errorf("%+v", result)
		}
	})

	// A right is "ACCOUNT VERB RESOURCE NAMESPACE".
	for name, c := range map[string]struct {
		values      string
		may, mayNot []string
	}{
		"default": {
			may:    []string{"cuttle get secrets blog", "cuttle create leases cuttle-system", "cuttle create tokenreviews default", "cuttle-operator create deployments blog"},
			mayNot: []string{"cuttle create deployments blog", "cuttle patch services cuttle-system", "cuttle create leases blog", "cuttle-operator create rolebindings blog"},
		},
		"the Ingress record is the only ConfigMap that the agent writes": {
			may:    []string{"cuttle patch configmaps/cuttle-octopus-ingress cuttle-system", "cuttle create events blog"},
			mayNot: []string{"cuttle patch configmaps/cuttle cuttle-system", "cuttle create configmaps cuttle-system", "cuttle patch ingresses blog"},
		},
		"the operator changes nothing that configures it": {
			may: []string{"cuttle-operator list installations default", "cuttle-operator list gatewayparameters blog"},
			mayNot: []string{"cuttle-operator patch installations default", "cuttle-operator delete installations default",
				"cuttle-operator patch gatewayparameters blog", "cuttle-operator delete gatewayparameters blog", "cuttle-operator patch gatewayclasses default"},
		},
		"watch_namespaces": {
			values: "config: {kubernetes: {watch_namespaces: [shop]}}",
			may:    []string{"cuttle get secrets shop", "cuttle list gatewayclasses default", "cuttle-operator create deployments shop"},
			mayNot: []string{"cuttle list services blog", "cuttle list secrets cuttle-system", "cuttle-operator get secrets blog"},
		},
		"features off": {
			values: "{operator: {enabled: false}, config: {kubernetes: {terminate_tls: false, leader_election: false}}}",
			may:    []string{"cuttle get configmaps shop"},
			mayNot: []string{"cuttle get secrets shop", "cuttle create leases cuttle-system", "cuttle create tokenreviews default", "cuttle-operator create deployments shop"},
		},
		"policySecrets": {
			values: "{rbac: {policySecrets: true}, config: {kubernetes: {terminate_tls: false}}}",
			may:    []string{"cuttle get secrets shop"},
		},
	} {
		t.Run("rights/"+name, func(t *testing.T) {
			cluster, rbac := cluster.For(t), h.ChartRBAC(t, c.values)
			cluster.Apply(rbac)
			defer cluster.Delete(rbac)
			for _, right := range c.may {
				awaitAnswer(t, cluster, right, "yes")
			}
			for _, right := range c.mayNot {
				awaitAnswer(t, cluster, right, "no")
			}
		})
	}
}

// dryRun has the API server check the chart's objects, and applies a JSONPath template to the result.
func dryRun(t *testing.T, cluster *h.Kubernetes, values, template string) string {
	t.Helper()
	result := cluster.For(t).TryKubectl(h.RenderChart(t, values), "apply", "--server-side", "--dry-run=server",
		"--warnings-as-errors", "--filename", "-", "--output", "jsonpath="+template)
	if result.Code != 0 {
		t.Fatalf("the objects for %q: %s", values, result.Stderr)
	}
	return result.Stdout
}

func awaitAnswer(t *testing.T, cluster *h.Kubernetes, right, want string) {
	t.Helper()
	words := strings.Fields(right)
	h.Eventually(t, func() error {
		result := cluster.TryKubectl("", "auth", "can-i", words[1], words[2], "--namespace", words[3],
			"--as", "system:serviceaccount:cuttle-system:"+words[0])
		if !strings.HasPrefix(result.Stdout, want) {
			return fmt.Errorf("%s: got %+v, want %s", right, result, want)
		}
		return nil
	})
}
