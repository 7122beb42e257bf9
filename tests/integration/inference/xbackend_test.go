package inference

import (
	"fmt"
	"net/http"

	h "cuttle.dev/tests/harness"
)

const experimental = "gateway.networking.x-k8s.io"

// routedXBackend returns an XBackend of the pods with the label app=NAME, and a route from /NAME to it.
func (s *scene) routedXBackend(name, fields string) string {
	return s.object(experimental+"/v1alpha1", "XBackend", name, fmt.Sprintf(
		"spec: {type: EndpointSelector, endpointSelector: {matchLabels: {app: %s}}, port: {number: %d}, %s}", name, s.podPort, fields)) +
		s.route(name, fmt.Sprintf("backendRefs: [{group: %s, kind: XBackend, name: %s}]", experimental, name))
}

func xBackendSelectsPodsAndKeepsSessions(s *scene) {
	s.start(s.routedXBackend("cart", "protocol: H2C"), s.newPod("other", "other"), s.newPod("a", "cart"), s.newPod("b", "cart"))
	s.awaitOnly("/cart", "a", "b")
	h.Equal(s, "the protocol", h.Get(s, s.url+"/cart").Echo().Proto, h.HTTP2)
	s.awaitConditions("xbackend/cart", "ancestors", accepted, resolved)

	s.Apply(s.object(experimental+"/v1alpha1", "XBackendTrafficPolicy", "cart", fmt.Sprintf(
		"spec: {targetRefs: [{group: %s, kind: XBackend, name: cart}], sessionPersistence: {cookie: {name: cart, path: /cart}}}", experimental)))
	var first *h.Response
	var cookie *http.Cookie
	h.Eventually(s, func() (err error) {
		first = h.Get(s, s.url+"/cart")
		cookie, err = http.ParseSetCookie(first.Header.Get("Set-Cookie"))
		return err
	})
	h.Equal(s, "the cookie", []string{cookie.Name, cookie.Path}, []string{"cart", "/cart"})
	h.Equal(s, "shares", h.NewClient(s, h.ClientOptions{}).Tally(20, s.url+"/cart", "Cookie: cart="+cookie.Value), map[string]int{first.Backend(): 20})
	s.awaitConditions("xbackendtrafficpolicy/cart", "ancestors", accepted)
}
