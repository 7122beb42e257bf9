package ingresscluster

import (
	"fmt"
	"strings"

	h "cuttle.dev/tests/harness"
)

const theirs = `[{"ip":"198.51.100.1"}]`

func addressIsPublished(s *scene) {
	other := ingress(s.shop, "other.example")
	other.Name = s.shop + "/other"
	agent := s.start(ofClass("nginx", other) + ingress(s.shop, "shop.example").YAML() + ingress(s.blog, "blog.example").YAML())
	s.awaitServed("shop.example", "shop")
	s.awaitAddresses(s.shop, "web", ours)
	s.awaitAddresses(s.blog, "web", ours)
	awaitText(s, statusOf(s, agent), "Ingresses", "2 hosts", "No problems")

	s.setStatus(s.shop, "ingress/web", theirs)
	s.awaitAddresses(s.shop, "web", ours)
	s.awaitRecord("hosts", "shop.example "+s.shop)

	// Once it is refused it loses our addresses, and only those.
	s.Apply(ingress(s.blog, "shop.example").YAML())
	s.awaitAddresses(s.blog, "web", "")
	s.setStatus(s.blog, "ingress/web", `[{"ip":"198.51.100.1"},{"ip":"192.0.2.7"}]`)
	s.awaitAddresses(s.blog, "web", theirs)
	h.Equal(s, "the status of another class", s.field(s.shop, "ingress/other", addresses), "")
}

func addressComesFromTheEdgeService(s *scene) {
	edge := func(spec string) string {
		return fmt.Sprintf("---\n{apiVersion: v1, kind: Service, metadata: {namespace: %s, name: %s}, spec: {ports: [{port: 80, targetPort: %d}], %s}}\n",
			home, s.name, h.PortOf(s.http), spec)
	}
	s.Apply(s.rbac("") + edge("type: LoadBalancer") + ingress(s.shop, "shop.example").YAML())
	s.setStatus(s.shop, "ingress/web", theirs)
	agent := h.StartAgent(s, append(s.args("status_addresses: []"), "--edge-service", s.name)...)

	status := awaitText(s, statusOf(s, agent), "IngressHost _", "kubernetes.ingress.https_port: Service cuttle-system/"+s.name+" does not lead to a proxy", "1 problem")
	h.Equal(s, "the port that it has is reported", strings.Contains(status, "http_port"), false)
	h.Equal(s, "the status while we have no address", s.field(s.shop, "ingress/web", addresses), theirs)

	s.setStatus(home, "service/"+s.name, `[{"hostname":"lb.example"}]`)
	s.awaitAddresses(s.shop, "web", `[{"hostname":"lb.example"}]`)
	s.Apply(edge("type: LoadBalancer, externalIPs: [192.0.2.9]"))
	s.awaitAddresses(s.shop, "web", `[{"ip":"192.0.2.9"},{"hostname":"lb.example"}]`)
	s.Apply(edge("type: NodePort, externalIPs: [192.0.2.9]"))
	s.awaitAddresses(s.shop, "web", `[{"ip":"192.0.2.9"}]`)
	s.Apply(edge("type: NodePort"))
	s.awaitAddresses(s.shop, "web", `[{"ip":"`+s.field(home, "service/"+s.name, "{.spec.clusterIP}")+`"}]`)
}

func statusIsLeftToAnotherController(s *scene) {
	broken := ingress(s.shop, "shop.example")
	broken.Paths = append(broken.Paths, "/gone gone")
	s.Apply(ofClass("nginx", broken))
	s.setStatus(s.shop, "ingress/web", theirs)
	version := s.field(s.shop, "ingress/web", "{.metadata.resourceVersion}")

	s.start("", "ingress_classes: [nginx]", "ingress: {publish_status: false}")
	s.awaitServed("shop.example", "shop")
	// An Event is written later than status would be.
	awaitText(s, s.events, "Warning")
	h.Equal(s, "the version", s.field(s.shop, "ingress/web", "{.metadata.resourceVersion}"), version)
}

// events has a line for each of those in the first namespace.
func (s *scene) events() string {
	return s.field(s.shop, "events", `{range .items[*]}{.involvedObject.kind}/{.involvedObject.name} {.type} {.reason} x{.count}: {.message}{"\n"}{end}`)
}

func problemsBecomeEvents(s *scene) {
	web, many := ingress(s.shop, "shop.example"), h.Ingress{Name: s.shop + "/many", Host: "many.example"}
	web.Paths = append(web.Paths, "/late late")
	for i := range 15 {
		many.Paths = append(many.Paths, fmt.Sprintf("/%d gone-%[1]d", i))
	}
	agent := s.start(web.YAML() + many.YAML())
	events := awaitText(s, s.events, "Ingress/web Warning BackendNotFound x1: spec.rules[0].http.paths[1]", "Ingress/many Warning MoreProblems")
	h.Equal(s, "the Events of an Ingress with 15 problems", strings.Count(events, "Ingress/many"), 10)
	h.Contains(s, "kubectl describe", s.Kubectl("describe", "--namespace", s.shop, "ingress/web"), "BackendNotFound")

	// Another agent renews the same Event.
	seen := s.field(s.shop, "events", `{.items[?(@.involvedObject.name=="web")].metadata.resourceVersion}`)
	agent.Stop()
	h.StartAgent(s, s.args()...)
	h.Eventually(s, func() error {
		if now := s.field(s.shop, "events", `{.items[?(@.involvedObject.name=="web")].metadata.resourceVersion}`); now == seen {
			return fmt.Errorf("the Event has not been renewed")
		}
		return nil
	})
	s.Apply(h.ServiceYAML(s.shop+"/late", h.NewBackend(s, "late").Addr))
	events = awaitText(s, s.events, "Ingress/web Normal Recovered")
	h.Equal(s, "all Events", strings.Count(events, "\n"), 12)
}

func onlyTheLeaderWrites(s *scene) {
	broken := ingress(s.shop, "shop.example")
	broken.Paths = append(broken.Paths, "/gone gone")
	lease := fmt.Sprintf("---\n{apiVersion: coordination.k8s.io/v1, kind: Lease, metadata: {namespace: %s, name: cuttle-%s}, spec: {holderIdentity: other, leaseDurationSeconds: 3600}}\n",
		home, s.name)
	s.start(lease+broken.YAML(), "leader_election: true")
	s.awaitServed("shop.example", "shop")
	s.Apply(ingress(s.blog, "blog.example").YAML())
	s.awaitServed("blog.example", "blog")
	h.Equal(s, "what a follower has written", s.field(s.shop, "ingress/web", addresses)+s.events()+s.record("hosts"), "")

	s.Delete(lease)
	s.awaitAddresses(s.shop, "web", ours)
	awaitText(s, s.events, "Warning BackendNotFound")
	s.awaitRecord("hosts", "shop.example "+s.shop)
}
