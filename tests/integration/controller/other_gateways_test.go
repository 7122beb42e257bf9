package controller

import (
	"fmt"
	"strings"
	"testing"

	h "cuttle.dev/tests/harness"
)

func TestOtherGatewaysPolicies(t *testing.T) {
	t.Parallel()
	cluster, run := startScenarios(t)
	cluster.InstallGatewayAPI("standard", "gatewayclasses", "gateways", "httproutes")
	cluster.Apply(h.GatewayClassYAML + `---
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: securitypolicies.gateway.envoyproxy.io}
spec:
  group: gateway.envoyproxy.io
  scope: Namespaced
  names: {kind: SecurityPolicy, plural: securitypolicies}
  versions:
    - {name: v1alpha1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
`)
	cluster.Kubectl("wait", "crd", "--all", "--for", "condition=Established", "--timeout", h.Patience.String())
	run(t, true, policiesOnOurObjectsAreReportedUntilTheyGo, noRightToListThemStopsNothing)
}

func (s *scene) securityPolicy(name, spec string) string {
	return custom("gateway.envoyproxy.io", "SecurityPolicy", s.in(name), spec)
}

func policiesOnOurObjectsAreReportedUntilTheyGo(s *scene) {
	s.grantAsTheChartDoes(fmt.Sprintf("watch_namespaces: [%s]", s.ns))
	h.Eventually(s, func() error {
		return check(s.accountMay("list", "services", "--namespace", s.ns), "the role is not in force")
	})
	policies := s.securityPolicy("login", "targetRefs: [{kind: HTTPRoute, name: theirs}, {kind: HTTPRoute, name: app}]") +
		s.securityPolicy("early", "targetRef: {kind: HTTPRoute, name: later}") +
		s.securityPolicy("labelled", "targetSelectors: ["+
			strings.Repeat("{kind: Gateway, matchLabels: {tier: front}}, ", 1000)+"]") // One report, and not one for each.
	s.serveApp()
	s.Apply(policies + h.HTTPRouteYAML(s.in("theirs"), "envoy", "/theirs", "blue") +
		h.ObjectYAML("Gateway", s.in("envoy"), "gatewayClassName: envoy, listeners: ["+h.HTTPListener(80)+"]") +
		h.GatewayYAML(s.in("unlabelled"), h.HTTPListener(h.NewPort())))
	s.Kubectl("label", "--namespace", s.ns, "gateway/edge", "gateway/envoy", "tier=front")
	agent := h.StartAgent(s, "-c", s.config(), "--kubeconfig", s.front.kubeconfig(s.accountToken()))

	warning := fmt.Sprintf("SecurityPolicy %s: spec.targetRefs[1]: Cuttle does not apply policies of "+
		"gateway.envoyproxy.io/v1alpha1, so HTTPRoute %s is served without this one.", s.in("login"), s.in("app"))
	agent.AwaitOutput(warning)
	s.awaitProblem(agent, "2 problems", "PolicyIgnored", warning, "so Gateway "+s.in("edge")+" is served without")
	s.awaitServed("app")

	s.Apply(s.route("later"))
	agent.AwaitOutput("so HTTPRoute " + s.in("later") + " is served without")
	s.Kubectl("annotate", "--namespace", s.ns, "httproute/app", "httproute/theirs", "konghq.com/plugins=key-auth")
	s.awaitProblem(agent, "4 problems", "Kong's plugins")

	s.Kubectl("annotate", "--namespace", s.ns, "httproute/app", "konghq.com/plugins-")
	s.Delete(policies)
	s.awaitProblem(agent, "No problems")
	h.Equal(s, "warnings", strings.Count(agent.Output(), "served without"), 4)
	for path := range s.front.refused() {
		h.Equal(s, path+" is another gateway's", strings.Contains(path, "envoyproxy"), false)
	}
}

func noRightToListThemStopsNothing(s *scene) {
	s.front.set(on("/securitypolicies", fail(403)))
	s.serveApp()
	agent := s.startAgent()
	agent.AwaitOutput("cannot tell whether securitypolicies.gateway.envoyproxy.io")
	s.Apply(s.route("new"))
	s.awaitServed("app", "new")
	s.awaitProblem(agent, "No problems")
}
