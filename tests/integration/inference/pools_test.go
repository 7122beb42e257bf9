package inference

import (
	"fmt"
	"strings"

	h "cuttle.dev/tests/harness"
)

func poolStatusFollowsItsPickerAndItsRoutes(s *scene) {
	closed, open := s.newPod("closed", "closed"), s.newPod("open", "open")
	s.start(s.routedPool("closed", pickedBy("picker", "FailClose"))+s.routedPool("open", pickedBy("picker", "FailOpen")), closed, open)
	h.Await(s, h.ServedBy("open"), s.url+"/open")
	h.Get(s, s.url+"/closed").Want(500)
	for _, pool := range []string{"closed", "open"} {
		s.awaitConditions("inferencepool/"+pool, "parents", accepted, "ResolvedRefs=False/InvalidExtensionRef")
	}

	s.Apply(s.pickerService())
	h.Await(s, h.ServedBy("closed"), s.url+"/closed", pick(closed.Addr))
	s.awaitConditions("inferencepool/closed", "parents", accepted, resolved)
	s.awaitConditions("httproute/closed", "parents", accepted, resolved)
	const parents = "{range .status.parents[*]}{.parentRef.kind} {.parentRef.name} {.controllerName};{end}"
	s.AwaitField(parents, "Gateway edge gateway.octopus.io/gateway-controller;", "--namespace", s.ns, "inferencepool/closed")

	s.Delete(s.route("closed", "") + s.pool("open", ""))
	s.AwaitField("{.metadata.name}{.status.parents[*]}", "closed", "--namespace", s.ns, "inferencepool/closed")
	s.awaitConditions("httproute/open", "parents", accepted, "ResolvedRefs=False/BackendNotFound")
	h.Await(s, h.HasStatus(500), s.url+"/open")
}

func poolAndServiceShareARuleByWeight(s *scene) {
	model := s.newPod("model", "llama")
	s.start(s.pickerService()+s.pool("llama", pickedBy("picker", "FailClose"))+s.pool("idle", "")+
		h.ServiceYAML(s.in("web"), h.NewBackend(s, "web").Addr)+s.route("mixed",
		"backendRefs: [{"+poolRef("llama")+", weight: 3, port: 1}, {name: web, port: 80, weight: 1}, {"+poolRef("idle")+", weight: 0}]"), model)
	h.Await(s, h.ServedBy("model"), s.url+"/mixed", pick(model.Addr))

	client, counts := h.NewClient(s, h.ClientOptions{}), map[string]int{}
	for range 400 {
		response := client.Get(s.url+"/mixed", pick(model.Addr)).Want(200)
		counts[response.Backend()+" "+response.Header.Get("Served")]++
	}
	// The bounds are six standard deviations wide. The Service's requests do not pass the picker.
	if web := counts["web "]; web < 48 || web > 152 || web+counts["model "+model.Addr] != 400 {
		s.Errorf("the shares are %v, want 3 to 1", counts)
	}
}

func endpointsFollowThePods(s *scene) {
	a, b, stranger := s.newPod("a", "llama"), s.newPod("b", "llama"), s.newPod("stranger", "other")
	s.start(s.routedPool("llama", ""))
	s.awaitOnly("/llama", "503")
	s.run(stranger, a, b)
	s.awaitOnly("/llama", "a", "b")

	s.setReady("False", a)
	s.awaitOnly("/llama", "b")
	s.Delete(s.object("v1", "Pod", "b", ""))
	s.Kubectl("label", "--namespace", s.ns, "--overwrite", "pod/stranger", "app=llama")
	s.awaitOnly("/llama", "stranger")

	// Only the terminating one is left.
	s.Kubectl("label", "--namespace", s.ns, "pod/stranger", "app-")
	s.awaitOnly("/llama", "b")
	s.Kubectl("patch", "--namespace", s.ns, "pod/b", "--type", "merge", "--patch", `{"metadata": {"finalizers": null}}`)
	s.awaitOnly("/llama", "503")
}

func podsAreWatchedOnlyWhileARouteLeadsToAPool(s *scene) {
	old, fresh := s.newPod("old", "llama"), s.newPod("fresh", "llama")
	route := s.route("llama", "backendRefs: [{"+poolRef("llama")+"}]")
	s.start(s.pool("llama", "")+h.ServiceYAML(s.in("web"), h.NewBackend(s, "web").Addr)+s.route("web", "backendRefs: [{name: web, port: 80}]"), old)
	s.awaitConditions("httproute/web", "parents", accepted, resolved)
	h.Equal(s, "calls about pods", s.front.podCalls.Load(), 0)

	s.Apply(route)
	h.Await(s, h.ServedBy("old"), s.url+"/llama")
	s.awaitPodWatches(1)
	s.Delete(route)
	s.awaitPodWatches(0)

	// What the first watch knew is forgotten.
	s.run(fresh)
	s.setReady("False", old)
	served := old.Requests.Load()
	s.Apply(route)
	h.Await(s, h.ServedBy("fresh"), s.url+"/llama")
	h.Equal(s, "requests at the pod that is not ready", old.Requests.Load(), served)
	s.Delete(s.pool("llama", ""))
	s.awaitPodWatches(0)
}

func podsThatCannotBeListedShowInStatus(s *scene) {
	s.startWithoutTheRight(s.routedPool("llama", ""), s.newPod("model", "llama"))
	s.awaitConditions("inferencepool/llama", "parents", accepted, "ResolvedRefs=False/PodsUnreadable")
	s.awaitConditions("httproute/llama", "parents", accepted, "ResolvedRefs=False/BackendNotFound")
	h.Get(s, s.url+"/llama").Want(503)

	s.Apply(s.rightToPods())
	h.Await(s, h.ServedBy("model"), s.url+"/llama")
	s.awaitConditions("inferencepool/llama", "parents", accepted, resolved)

	s.front.refusePods()
	h.Eventually(s, func() error {
		status := h.Try(s, "", h.AgentBinary(), "status", "--inspect", s.agent.Inspect).Stdout
		if !strings.Contains(strings.Join(strings.Fields(status), " "), "Changes to pods in "+s.ns+" are missed") {
			return fmt.Errorf("the status does not report the refusal:\n%s", status)
		}
		return nil
	})
	h.Get(s, s.url+"/llama").Want(200)
}
