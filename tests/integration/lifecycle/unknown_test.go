package lifecycle

import (
	"crypto/tls"
	"fmt"
	"strings"
	"testing"

	h "cuttle.dev/tests/harness"
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// offerNewer sends a resource as a newer agent would: with a field 99 in the message at a dotted
// path, which leads through the first item of each list. It returns the failures' messages by name.
func offerNewer(proxy *h.Proxy, resource h.Resource, path string) map[string]string {
	proxy.Stream.Edit = func(message protoreflect.Message) {
		for _, name := range strings.Fields("resources " + strings.ReplaceAll(path, ".", " ")) {
			field := message.Descriptor().Fields().ByName(protoreflect.Name(name))
			if field.IsList() {
				message = message.Mutable(field).List().Get(0).Message()
			} else {
				message = message.Mutable(field).Message()
			}
		}
		message.SetUnknown(protowire.AppendVarint(protowire.AppendTag(nil, 99, protowire.VarintType), 1))
	}
	defer func() { proxy.Stream.Edit = nil }()
	return failureMessages(proxy.Offer(resource))
}

func failureMessages(ack *h.Ack) map[string]string {
	messages := map[string]string{}
	for _, failure := range ack.Failures {
		messages[failure.Key.Name] = failure.Message
	}
	return messages
}

func statusesOf(t *testing.T, addr, host string, paths ...string) (statuses []int) {
	for _, path := range paths {
		statuses = append(statuses, h.Dial(t, addr).Send("GET "+path+" HTTP/1.1\r\nHost: "+host+"\r\n\r\n").Response().Status)
	}
	return statuses
}

func TestRuleWithAnUnknownFieldKeepsItsTrafficFromOtherRules(t *testing.T) {
	t.Parallel()
	// The site's rule takes every path. A rival has /admin too, and wins each tie.
	gateway := h.Site{Others: []h.Resource{h.Route("a-rival",
		`attachments {listener: "site"} rules {matches {path_prefix: "/admin" method: "GET"}`+h.To("site")+`}`),
	}}.Start(t, h.NewBackend(t, "a").Addr)
	const private = `matches {path_prefix: "/private"}`
	for _, test := range []struct {
		rule, path string
		// For /private, /admin, /sibling and /other.
		want []int
	}{
		{private, "", []int{500, 200, 500, 200}},
		{private, "route", []int{500, 200, 500, 200}},
		{private, "route.attachments", []int{500, 200, 500, 200}},
		{private, "route.rules", []int{500, 200, 200, 200}},
		{private, "route.rules.backends.actions.cors", []int{500, 200, 200, 200}},
		{`matches {path_prefix: "/admin"}`, "route.rules.matches", []int{200, 500, 200, 200}},
		{`matches {path_prefix: "/admin" headers {name: "x"}}`, "route.rules.matches.headers", []int{200, 500, 200, 200}},
		{`matches {}`, "route.rules.matches", []int{500, 500, 500, 500}},
		{`matches {grpc {service: "s"}}`, "route.rules.matches.grpc", []int{500, 500, 500, 500}},
	} {
		route := h.Route("new", `attachments {listener: "site"} rules {`+test.rule+h.To("site")+
			`} rules {matches {path_prefix: "/sibling"}`+h.To("site")+`}`)
		what := test.rule + " with a new field in " + test.path
		h.Contains(t, what, offerNewer(gateway.Proxy, route, test.path)["new"], "field 99", "Upgrade the proxy")
		h.Equal(t, what, statusesOf(t, gateway.Addr, "a.test", "/private", "/admin", "/sibling", "/other"), test.want)
	}

	ack := gateway.Offer(h.Route("new", `attachments {listener: "site"} rules {`+private+` builtin: 99}`))
	h.Contains(t, "the failure", failureMessages(ack)["new"], "value 99 of route.rules[0].builtin")
	h.Equal(t, "statuses", statusesOf(t, gateway.Addr, "a.test", "/private", "/other"), []int{500, 200})
}

func TestListenerWithAnUnknownFieldKeepsItsHostname(t *testing.T) {
	t.Parallel()
	gateway := h.Site{Others: []h.Resource{h.Forward("new", "site")}}.Start(t, h.NewBackend(t, "a").Addr)
	listener := h.Listener("new", gateway.Port, "HTTP", `hostname: "new.test"`)
	check := func(failures map[string]string, message string) {
		t.Helper()
		h.Contains(t, "the failure", failures["new"], message)
		h.Equal(t, "failures", len(failures), 1)
		h.Equal(t, "its host", statusesOf(t, gateway.Addr, "new.test", "/"), []int{500})
		h.Equal(t, "another host", statusesOf(t, gateway.Addr, "other.test", "/"), []int{200})
	}
	check(offerNewer(gateway.Proxy, listener, "listener.clients"), "field 99 of listener.clients")

	gateway.Stream.Edit = func(update protoreflect.Message) {
		newer := h.NewMessage(t, "Update", fmt.Sprintf(
			`resources {name: "new" listener {port: %d protocol: 99 hostname: "new.test"}}`, gateway.Port))
		field := update.Descriptor().Fields().ByName("resources")
		update.Set(field, newer.Get(field))
	}
	check(failureMessages(gateway.Offer()), "value 99 of listener.protocol")

	gateway.Stream.Edit = nil
	gateway.Apply(listener)
	h.Equal(t, "its host, once it is known", statusesOf(t, gateway.Addr, "new.test", "/"), []int{200})
}

func TestResourceWithAnUnknownFieldFailsWhatNamesIt(t *testing.T) {
	t.Parallel()
	backend, filter := h.NewBackend(t, "a"), h.Filter("site", "request_id", "{}")
	gateway := h.Filtered(filter).Start(t, backend.Addr)
	for path, resource := range map[string]h.Resource{
		"filter":              filter,
		"cluster.balancing":   h.Cluster("site", ""),
		"endpoints.endpoints": h.Endpoints("site", backend.Addr),
	} {
		h.Contains(t, "the failure", offerNewer(gateway.Proxy, resource, path)["site"], "field 99 of "+path)
		h.Get(t, gateway.URL).Want(500)
		gateway.Apply(resource)
		h.Get(t, gateway.URL).Want(200)
	}

	offerNewer(gateway.Proxy, filter, "filter")
	gateway.Apply(filter.Removed())
}

func TestSecretWithAnUnknownFieldIsNotServed(t *testing.T) {
	t.Parallel()
	ca := h.NewCA(t)
	cert := ca.Issue("a.test")
	gateway := h.Site{Cert: cert}.Start(t, h.NewBackend(t, "a").Addr)
	handshake := func() error {
		conn, err := tls.Dial("tcp", gateway.Addr, ca.ClientConfig("a.test"))
		if err == nil {
			conn.Close()
		}
		return err
	}
	h.Must(t, handshake())
	h.Contains(t, "the failure", offerNewer(gateway.Proxy, cert.Secret("site"), "secret")["site"], "field 99 of secret")
	if handshake() == nil {
		t.Error("the certificate is still served")
	}
}

func TestUnknownSettingClosesEveryListenerAndFailsReadiness(t *testing.T) {
	t.Parallel()
	gateway := h.Site{}.Start(t, h.NewBackend(t, "a").Addr)
	failures := offerNewer(gateway.Proxy, h.Settings(h.QuickStop), "settings")
	h.Contains(t, "the settings' failure", failures["settings"], "field 99 of settings")
	h.Contains(t, "the listener's failure", failures["site"], "field 99 of settings")
	h.Get(t, gateway.URL).Want(500)
	h.Equal(t, "probes", []int{gateway.Probe("/livez"), gateway.Probe("/readyz")}, []int{200, 503})

	gateway.Apply(h.Settings(h.QuickStop))
	h.Get(t, gateway.URL).Want(200)
	h.Equal(t, "readiness", gateway.Probe("/readyz"), 200)
}
