package upstream

import (
	"fmt"
	"strings"
	"testing"

	h "cuttle.dev/tests/harness"
)

func siteRoute(rule string) h.Resource {
	return h.Route("site", `attachments {listener: "site"} rules {`+rule+"}")
}

func TestABackendsOwnAffinityHoldsAcrossWeightsUnlessTheRuleHasOne(t *testing.T) {
	gateway, _ := abc(t, h.Site{Others: []h.Resource{h.Cluster("loose", ""), h.Endpoints("loose", h.NewBackend(t, "loose").Addr)}})
	const sticky, loose = `backends {cluster: "site" weight: 1 affinity {cookie: "own"}}`, `backends {cluster: "loose" weight: 1}`
	client := newClient(t)
	gateway.Apply(siteRoute(sticky))
	first := client.Get(gateway.URL)

	gateway.Apply(siteRoute(loose + sticky))
	h.Equal(t, "shares", client.Tally(30, gateway.URL, cookieOf(t, first)), map[string]int{first.Backend(): 30})
	h.Equal(t, "a cookie within a session", client.Get(gateway.URL, cookieOf(t, first)).Header.Get("Set-Cookie"), "")
	for range 30 {
		response := client.Get(gateway.URL)
		h.Equal(t, "a cookie from "+response.Backend(), response.Header.Get("Set-Cookie") != "", response.Backend() != "loose")
	}

	gateway.Apply(siteRoute(sticky + `affinity {cookie: "rules"}`))
	cookies := client.Get(gateway.URL, cookieOf(t, first)).Header["Set-Cookie"]
	if len(cookies) != 1 || !strings.HasPrefix(cookies[0], "rules=") {
		t.Errorf("the cookies are %q, want only the rule's", cookies)
	}
}

func TestAffinityCookieHasTheAttributesThatAreAskedFor(t *testing.T) {
	t.Parallel()
	ca, backend := h.NewCA(t), h.NewBackend(t, "a")
	plain, secure := h.Site{}.Start(t, backend.Addr), h.Site{Cert: ca.Issue("site.test")}.Start(t, backend.Addr)
	client := h.NewClient(t, h.ClientOptions{TLS: ca.ClientConfig("site.test")})
	for _, c := range []struct {
		gateway        *h.Gateway
		affinity, want string
	}{
		{plain, `cookie: "s"`, "Path=/; HttpOnly; SameSite=Lax"},
		{secure, `cookie: "s"`, "Path=/; HttpOnly; SameSite=Lax; Secure"},
		{secure, `cookie: "s" secure: SECURE_NEVER same_site: SITE_OMIT http_only: false`, "Path=/"},
		{plain, `cookie: "s" secure: SECURE_ALWAYS same_site: SITE_STRICT`, "Path=/; HttpOnly; SameSite=Strict; Secure"},
		{plain, `cookie: "s" path: "/cart" domain: "shop.test" lifetime {seconds: 60}`, "Path=/cart; Domain=shop.test; HttpOnly; SameSite=Lax"},
		{plain, `cookie: "s" lifetime {seconds: 60} permanent_cookie: true`, "Path=/; HttpOnly; SameSite=Lax; Max-Age=60"},
		{plain, `cookie: "s" same_site: SITE_NONE`, "Path=/; HttpOnly; SameSite=None; Secure"},
		{plain, `cookie: "s" partitioned: true`, "Path=/; HttpOnly; SameSite=Lax; Secure; Partitioned"},
		{plain, `cookie: "__Host-s"`, "Path=/; HttpOnly; SameSite=Lax; Secure"},
	} {
		c.gateway.Apply(siteRoute(fmt.Sprintf("affinity {%s} %s", c.affinity, h.To("site"))))
		_, attributes, _ := strings.Cut(client.Get(c.gateway.URL).Want(200).Header.Get("Set-Cookie"), "; ")
		h.Equal(t, c.affinity, attributes, c.want)
	}

	for _, affinity := range []string{
		`cookie: "s" same_site: SITE_NONE secure: SECURE_NEVER`, `cookie: "__Host-s" path: "/cart"`,
		`cookie: "s" path: "/; Domain=other.test"`, `cookie: "s" domain: "a.test; Secure"`, `cookie: "a b"`,
	} {
		ack := plain.Offer(siteRoute(fmt.Sprintf("affinity {%s} %s", affinity, h.To("site"))))
		h.Equal(t, "failures of "+affinity, len(ack.Failures), 1)
	}
}
