package extproc

import (
	"fmt"
	"testing"

	pb "github.com/envoyproxy/go-control-plane/envoy/service/ext_proc/v3"

	h "cuttle.dev/tests/harness"
)

// beforeRouting returns the address of a listener with a processor. Only a request that matches
// has a route.
func beforeRouting(t *testing.T, p *processor, config, match string) string {
	port := h.NewPort()
	h.ServeManifests(t, h.ServiceYAML("app", h.NewBackend(t, "app").Addr)+
		h.GatewayYAML("edge", fmt.Sprintf(`{name: http, protocol: HTTP, port: %d, filters: {requests: [
			{type: ExtensionRef, extensionRef: {group: cuttle.dev, kind: TrafficPolicy, name: inspect}}]}}`, port))+
		h.ObjectYAML("HTTPRoute", "app", "parentRefs: [{name: edge}], rules: [{matches: ["+match+"], backendRefs: [{name: app, port: 80}]}]")+
		fmt.Sprintf(`---
apiVersion: cuttle.dev/v1alpha1
kind: TrafficPolicy
metadata: {name: inspect}
spec: {defaults: {extProc: {url: %q, timeout: 10m, %s}}}
`, p.url, config))
	return h.Local(port)
}

func TestAListenersProcessorRoutesByTheBody(t *testing.T) {
	t.Parallel()
	for _, mode := range []string{"buffered", "fullDuplex"} {
		p := scripted(t)
		addr := beforeRouting(t, p, "request: {body: "+mode+"}", "{path: {value: /llama}, headers: [{name: x-model, value: llama}]}")
		client := h.Dial(t, addr).Send(h.Head("POST / HTTP/1.1", "Content-Length: 5"), "llama")
		s := p.accept(t)
		head := s.expect(requestHeaders)
		if mode == "buffered" {
			s.send(head.pass())
		}
		last, body := s.expectBody(requestBody)
		edits := []string{"x-model: " + body, ":path: /" + body + "?a"}
		if mode == "buffered" {
			s.send(last.set(edits...))
		} else {
			s.send(head.set(edits...))
			s.send(last.give(body, true))
		}
		s.send(s.expect(responseHeaders).set("x-seen: yes"))
		response := client.Response()
		h.Equal(t, mode, []string{response.Echo().URI, response.Echo().Body, response.Header.Get("X-Seen")}, []string{"/llama?a", "llama", "yes"})
	}
}

func TestAListenersProcessorCanTurnAGetIntoAPost(t *testing.T) {
	t.Parallel()
	p := answering(t, func(m message) *pb.ProcessingResponse {
		if m.order != "replace" {
			return m.set(":method: POST")
		}
		return m.answer(&pb.CommonResponse{
			Status: pb.CommonResponse_CONTINUE_AND_REPLACE, BodyMutation: newBody("new"), HeaderMutation: setting(":method: POST"),
		})
	})
	url := "http://" + beforeRouting(t, p, "request: {body: buffered}, response: {headers: false}", "{method: POST}")
	echo := h.Get(t, url, "X-Order: replace").Echo()
	h.Equal(t, "request", echo.Method+" "+echo.Body, "POST new")
	if response := h.Get(t, url); response.Backend() != "" {
		t.Errorf("the method was set without CONTINUE_AND_REPLACE: %v", response)
	}
}
