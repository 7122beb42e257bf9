package operator

import (
	"fmt"

	h "cuttle.dev/tests/harness"
	"google.golang.org/grpc/credentials"
)

func (s *scene) giveTheClass(parameters string) {
	s.Apply(s.at(home).parameters("class", parameters))
	s.patch("gatewayclasses/octopus", fmt.Sprintf(
		`{"spec": {"parametersRef": {"group": "cuttle.dev", "kind": "GatewayParameters", "namespace": %q, "name": "class"}}}`, home))
	s.Cleanup(func() {
		s.TryKubectl("", "delete", "gatewayclass", "octopus")
		s.Apply(h.GatewayClassYAML)
	})
}

func octopusGatewayKeepsTheParametersOfADeletedClass(s *scene) {
	s.giveTheClass("replicas: 3, service: {type: ClusterIP}")
	s.Apply(fmt.Sprintf("{apiVersion: gateway.octopus.io/v1alpha1, kind: OctopusGateway, metadata: {namespace: %s, name: web}, spec: {isolation: dedicated}}", s.ns))
	s.await("deployments/web-cuttle-ogw", "spec replicas", "3")
	before := s.get("deployments/web-cuttle-ogw", "metadata generation")

	s.call("DELETE", s.path("gatewayclasses/octopus"), "")
	s.awaitCondition("octopusgateways/web", degraded, "True NeedsAttention", "GatewayClass octopus does not exist")
	h.Equal(s, "the Deployment's generation", s.get("deployments/web-cuttle-ogw", "metadata generation"), before)
	h.Equal(s, "the Service's type", s.get("services/web-cuttle-ogw", "spec type"), "ClusterIP")

	s.Apply(h.GatewayClassYAML)
	s.await("services/web-cuttle-ogw", "spec type", "LoadBalancer")
	s.call("DELETE", s.path("octopusgateways/web"), "")
}

// `helm uninstall` deletes the class and its parameters while the agents still run.
func dedicatedGatewaysOutlastTheirClass(s *scene) {
	s.giveTheClass("isolation: dedicated")

	// Only the class makes it dedicated, so without the class it might pass for shared.
	port := h.NewPort()
	url := "http://" + h.Local(port)
	s.Apply(h.GatewayYAML(s.in("web"), h.HTTPListener(port)) + s.app("blue", "web"))
	proxy := s.bringUp("web-cuttle", "")
	s.awaitProgrammed("gateways/web")
	h.Await(s, h.ServedBy("blue"), url+"/blue")
	before := s.get("deployments/web-cuttle", "metadata resourceVersion")
	load := h.StartHTTPLoad(s, "POST", url+"/blue", h.ClientOptions{})

	s.at(home).call("DELETE", s.at(home).path("gatewayparameters/class"), "")
	s.awaitCondition("gateways/web", "Accepted", "False InvalidParameters", "are invalid")
	s.call("DELETE", s.path("gatewayclasses/octopus"), "")
	s.awaitCondition("gateways/web", "Accepted", "False InvalidParameters", "GatewayClass octopus does not exist")
	s.Apply(s.app("green", "web"))
	h.Await(s, h.ServedBy("green"), url+"/green")

	// An agent that never saw the class comes to the same result.
	late := *s.world
	late.discovery = h.Local(h.NewPort())
	s.startFollower(late.discovery).AwaitOutput("serving dedicated proxies")
	update, err := (&scene{s.T, s.Kubernetes, &late, s.ns}).subscribe(credentials.NewTLS(trusting(s.bundle())), proxy.token, "late")
	h.Must(s, err)
	h.Contains(s, "its slice", update, "Gateway/"+s.in("web"), "/green")

	load.Stop()
	h.Equal(s, "the Deployment's version", s.get("deployments/web-cuttle", "metadata resourceVersion"), before)
}
