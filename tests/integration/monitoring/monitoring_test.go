// Tests the metrics, the alert rules and the dashboard with a real Prometheus that scrapes Cuttle.
package monitoring

import (
	"crypto/tls"
	"encoding/json"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"

	h "cuttle.dev/tests/harness"
)

// Bazel sets it. Under `go test` it is filled in while there still is a network.
const prometheusVar = "CUTTLE_PROMETHEUS"

func TestMain(m *testing.M) {
	if os.Getenv(prometheusVar) == "" {
		prefix, err := exec.Command(h.InCheckout("tools/env"), "monitoring").Output()
		if err != nil {
			panic(err)
		}
		os.Setenv(prometheusVar, strings.TrimSpace(string(prefix)))
	}
	h.Main(m)
}

type prometheus struct {
	t       *testing.T
	address string
}

func startPrometheus(t *testing.T, targets ...string) prometheus {
	dir, p := t.TempDir(), prometheus{t, h.Local(h.NewPort())}
	rules := h.InCheckout("deploy/monitoring/alerts.yaml")
	config := h.WriteFile(t, dir, "prometheus.yaml", fmt.Sprintf(`global: {scrape_interval: 1s, evaluation_interval: 1s}
rule_files: [%q]
scrape_configs: [{job_name: cuttle, static_configs: [{targets: ["%s"]}]}]
`, rules, strings.Join(targets, `", "`)))
	h.Start(t, filepath.Join(os.Getenv(prometheusVar), "bin/prometheus"), "--config.file", config, "--storage.tsdb.path", filepath.Join(dir, "data"),
		"--web.listen-address", p.address).AwaitOutput("ready to receive web requests")
	return p
}

func (p prometheus) get(path string, data any) {
	p.t.Helper()
	body := h.Get(p.t, "http://"+p.address+"/api/v1/"+path).Want(200).Body
	h.Must(p.t, json.Unmarshal([]byte(body), &struct{ Data any }{data}))
}

// check returns an error unless the query gives a number, and a series with each of the labels.
func (p prometheus) check(query string, labels ...string) error {
	p.t.Helper()
	var data struct {
		Result []struct {
			Metric map[string]string
			Value  [2]any
		}
	}
	p.get("query?query="+url.QueryEscape(query), &data)
next:
	for _, series := range data.Result {
		for _, label := range labels {
			if series.Metric[label] == "" {
				continue next
			}
		}
		if series.Value[1] != "NaN" {
			return nil
		}
	}
	return fmt.Errorf("%s gives %v, and no number with the labels %q", query, data.Result, labels)
}

func groups(pattern, text string) (found []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		found = append(found, match[1])
	}
	return found
}

// dashboardQueries returns each query with the labels that its legend or its variable needs.
func dashboardQueries(t *testing.T) map[string][]string {
	text, err := os.ReadFile(h.InCheckout("deploy/monitoring/dashboard.json"))
	h.Must(t, err)
	var dashboard struct {
		Templating struct {
			List []struct{ Type, Query string }
		}
		Panels []struct {
			Targets []struct{ Expr, LegendFormat string }
		}
	}
	h.Must(t, json.Unmarshal(text, &dashboard))
	fill := strings.NewReplacer("$job", "cuttle", "$gateway", "Gateway/default/edge", "$route", ".*", "$__rate_interval", "5m").Replace
	queries := map[string][]string{}
	for _, panel := range dashboard.Panels {
		for _, target := range panel.Targets {
			queries[fill(target.Expr)] = groups(`{{(\w+)}}`, target.LegendFormat)
		}
	}
	for _, variable := range dashboard.Templating.List {
		if variable.Type == "query" {
			queries[fill(groups(`^label_values\((.*), \w+\)$`, variable.Query)[0])] = groups(`(\w+)\)$`, variable.Query)
		}
	}
	return queries
}

// alertQueries returns each rule's query without its threshold, with the labels that its text needs.
func (p prometheus) alertQueries() map[string][]string {
	var data struct {
		Groups []struct {
			Rules []struct {
				Query       string
				Annotations struct{ Summary string }
			}
		}
	}
	p.get("rules", &data)
	queries := map[string][]string{}
	for _, group := range data.Groups {
		for _, rule := range group.Rules {
			queries[groups(`^(.*) (?:<|>|==) [\d. *]+$`, rule.Query)[0]] = groups(`\$labels\.(\w+)`, rule.Annotations.Summary)
		}
	}
	return queries
}

func TestQueriesAndMetricsHoldOnARealScrape(t *testing.T) {
	cluster := h.StartKubernetes(t)
	cluster.InstallGatewayAPI("standard", "gatewayclasses", "gateways", "httproutes")
	dir, port := t.TempDir(), h.NewPort()
	h.WriteFile(t, dir, "all.yaml", h.GatewayYAML("edge", h.HTTPListener(port),
		fmt.Sprintf("{name: https, protocol: HTTPS, port: %d, tls: {certificateRefs: [{name: cert}]}}", h.NewPort()))+
		h.NewCA(t).IssueWith(h.CertOptions{Names: []string{"a.test"}, Expired: true}).SecretYAML("cert")+
		h.ServiceYAML("web", h.NewBackend(t, "web").Addr)+h.ServiceYAML("empty")+h.HTTPRouteYAML("web", "edge", "/", "web")+
		h.HTTPRouteYAML("empty", "edge", "/empty", "empty")+h.HTTPRouteYAML("broken", "edge", "/broken", "absent"))
	cluster.Apply(h.GatewayClassYAML)
	pair := h.StartPair(t, "--manifests", dir, "--kubeconfig", cluster.Kubeconfig)
	p := startPrometheus(t, pair.Agent.Admin, pair.Proxy.Admin)

	changes := 0
	await := func(query string, labels ...string) {
		t.Helper()
		h.Eventually(t, func() error {
			changes++
			h.WriteFile(t, dir, "more.yaml", h.HTTPRouteYAML("more", "edge", fmt.Sprint("/more", changes), "web"))
			h.Get(t, "http://"+h.Local(port)).Want(200)
			h.Get(t, "http://"+h.Local(port)+"/empty").Want(503)
			return p.check(query, labels...)
		})
	}
	for what, queries := range map[string]map[string][]string{"the dashboard": dashboardQueries(t), "the alert rules": p.alertQueries()} {
		if len(queries) < 10 {
			t.Errorf("found only %d queries in %s", len(queries), what)
		}
		for query, labels := range queries {
			await(query, labels...)
		}
	}
	// The faults of this setup raise their alerts, and no other.
	const expected = "CuttleRouteErrors|CuttleNoEndpoints|CuttleCertificateExpiring|CuttleFaultyObjects"
	for alert := range strings.SplitSeq(expected, "|") {
		await(fmt.Sprintf(`ALERTS{alertname=%q}`, alert))
	}
	await(fmt.Sprintf(`absent(ALERTS{alertname!~"%s|CuttleSlowPropagation"})`, expected))
	h.Equal(t, "routes with a fault", pair.Agent.Metric("cuttle_agent_faulty_objects", `kind="HTTPRoute"`), 1)

	colocated := h.StartAgent(t, "--manifests", t.TempDir())
	t.Run("promtool check metrics", func(t *testing.T) {
		// conda-forge's Prometheus comes without it.
		if _, err := exec.LookPath("promtool"); err != nil && os.Getenv("CI") == "" {
			t.Skip("promtool is not on PATH. On Debian: apt-get install prometheus")
		}
		for _, server := range []*h.Server{pair.Agent, pair.Proxy, colocated} {
			if result := h.Try(t, server.Metrics(), "promtool", "check", "metrics"); result.Code != 0 {
				t.Error(result.Stdout, result.Stderr)
			}
		}
	})
}

func TestTheAgentTimesEachChangeAndCountsNacks(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	pair := h.StartPair(t, "--manifests", dir)
	h.WriteFile(t, dir, "edge.yaml", h.GatewayYAML("edge", h.HTTPListener(h.NewPort())))
	pair.Agent.AwaitMetric(2, "cuttle_agent_reconcile_duration_seconds_count")
	pair.Agent.AwaitMetric(1, "cuttle_agent_propagation_duration_seconds_count")
	if took, whole := pair.Agent.Metric("cuttle_agent_reconcile_duration_seconds_sum"), pair.Agent.Metric("cuttle_agent_propagation_duration_seconds_sum"); took <= 0 || whole <= 0 {
		t.Errorf("reconciling took %v s and propagation %v s", took, whole)
	}
	h.Equal(t, "Nacks", pair.Agent.Metric("cuttle_agent_nacks_total"), 0)

	own, err := tls.LoadX509KeyPair(filepath.Join(pair.TLSDir, "proxy.crt"), filepath.Join(pair.TLSDir, "proxy.key"))
	h.Must(t, err)
	channel, err := grpc.NewClient(pair.Discovery, grpc.WithTransportCredentials(
		credentials.NewTLS(&tls.Config{InsecureSkipVerify: true, Certificates: []tls.Certificate{own}})))
	h.Must(t, err)
	defer channel.Close()
	stream, err := channel.NewStream(h.Context(t), &grpc.StreamDesc{ClientStreams: true, ServerStreams: true}, "/cuttle.v1.Discovery/Subscribe")
	h.Must(t, err)
	for _, message := range []string{`hello {name: "fussy"}`, `nack {message: "no"}`} {
		h.Must(t, stream.SendMsg(h.NewMessage(t, "ProxyMessage", message)))
	}
	pair.Agent.AwaitMetric(1, "cuttle_agent_nacks_total")
}
