package ingresscluster

import (
	"fmt"
	"regexp"
	"strings"

	h "cuttle.dev/tests/harness"
)

func (s *scene) record(key string) string {
	return s.TryKubectl("", "get", "--namespace", home, "configmap/cuttle-"+s.name+"-ingress", "--output", "jsonpath={.data."+key+"}").Stdout
}

func (s *scene) awaitRecord(key string, parts ...string) string {
	s.Helper()
	return awaitText(s, func() string { return s.record(key) }, parts...)
}

// At equal age the greater namespace leads, so the shop's Ingress counts as older than the blog's.
func anOlderIngressCannotTakeAHostByAnEdit(s *scene) {
	agent := s.start(ingress(s.shop, "shop.example").YAML() + ingress(s.blog, "*.blog.example").YAML())
	before := s.awaitRecord("hosts", "*.blog.example "+s.blog+" 1", "shop.example "+s.shop+" 1")
	s.awaitRecord("ports", fmt.Sprint(h.PortOf(s.http), " TCP\n"), fmt.Sprint(h.PortOf(s.https), " TCP\n"))

	s.Apply(ingress(s.shop, "*.blog.example").YAML())
	awaitText(s, s.events, "Warning HostnameConflict")
	explained := h.Try(s, "", h.AgentBinary(), "explain", "--inspect", agent.Inspect, fmt.Sprint("http://a.blog.example:", h.PortOf(s.http))).Stdout
	h.Contains(s, "the explanation", explained, "Ingress "+s.blog+"/web", "Ingress "+s.shop+"/web", "HostnameConflict")
	h.Equal(s, "the backend", s.get("http://a.blog.example/").Backend(), "blog")
	h.Equal(s, "the record", s.record("hosts"), strings.SplitAfter(before, "\n")[0])

	agent.Stop()
	h.StartAgent(s, s.args()...)
	h.Equal(s, "the first backend after a restart", s.get("http://a.blog.example/").Backend(), "blog")

	s.Delete(ingress(s.blog, "").YAML())
	s.awaitServed("a.blog.example", "shop")
	s.awaitRecord("hosts", "*.blog.example "+s.shop)
	s.Delete(ingress(s.shop, "").YAML())
	s.AwaitField("{.data.hosts}{.data.ports}", "", "--namespace", home, "configmap/cuttle-"+s.name+"-ingress")
}

func withoutTheRecordHostsGoByAge(s *scene) {
	rbac := regexp.MustCompile(`"cuttle-scene-\d+-ingress"`).ReplaceAllString(s.rbac(""), "other")
	record := fmt.Sprintf("---\n{apiVersion: v1, kind: ConfigMap, metadata: {namespace: %s, name: cuttle-%s-ingress}, data: {hosts: 'a.example %s 7'}}\n",
		home, s.name, s.blog)
	s.Apply(rbac + record + ingress(s.shop, "a.example").YAML() + ingress(s.blog, "a.example").YAML())
	agent := h.StartAgent(s, s.args()...)
	h.Equal(s, "the backend", s.get("http://a.example/").Backend(), "shop")
	awaitText(s, statusOf(s, agent), "ConfigMap cuttle-system/cuttle-"+s.name+"-ingress", "cannot be recorded", "403")

	// What it served meanwhile is not recorded.
	s.Apply(s.rbac(""))
	s.awaitRecord("ports", "TCP")
	h.Equal(s, "the record", s.record("hosts"), "a.example "+s.blog+" 7\n")
	s.awaitServed("a.example", "blog")
	awaitText(s, statusOf(s, agent), "1 problem")
}

// A release's older role has none.
func rightsToIngressesMayComeLater(s *scene) {
	s.Apply(s.rbac("ingress: {enabled: false}") + ingress(s.shop, "shop.example").YAML())
	agent := h.StartAgent(s, s.args()...)
	awaitText(s, statusOf(s, agent), "No problems")
	s.Apply(s.rbac(""))
	s.awaitServed("shop.example", "shop")
	s.awaitAddresses(s.shop, "web", ours)
}
