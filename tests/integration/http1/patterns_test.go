package http1

import (
	"fmt"
	"testing"

	h "cuttle.dev/tests/harness"
)

func TestPatternsAndPrefixesRankByTheLeftmostSegmentThatDiffers(t *testing.T) {
	t.Parallel()
	var routes []h.Resource
	for i, match := range []string{"/*", "/orders", "/orders/:id", "/orders/*tail", "/orders/new", "/:any/7/lines", "/orders/:id/lines", "/orders/:id/:part", "prefix /shop", "/shop/:id"} {
		field := fmt.Sprintf("path_pattern: %q", match)
		if match[0] != '/' {
			field = `path_prefix: "/shop"`
		}
		routes = append(routes, h.Route(fmt.Sprint(i), fmt.Sprintf(`attachments {listener: "site"}
			rules {matches {%s} actions {response_headers {set {name: "x-won" value: %q}}} %s}`, field, match, h.To("site"))))
	}
	gateway := h.Site{Rule: `matches {exact_path: "/site"}`, Others: routes}.Start(t, h.NewBackend(t, "app").Addr)
	client := h.Dial(t, gateway.Addr)
	for path, want := range map[string]string{
		"/": "/*", "/ordersx": "/*", "/orders": "/orders", "/orders/": "/orders", "//orders": "/orders",
		"/orders/7": "/orders/:id", "/orders/7/": "/orders/:id", "/orders/new": "/orders/new", "/orders/7/lines": "/orders/:id/lines",
		"/orders/7/x": "/orders/:id/:part", "/orders/7/x/y": "/orders/*tail", "/carts/7/lines": "/:any/7/lines",
		"/shop/7/lines": "prefix /shop", "/shop/7": "/shop/:id", "/shop": "prefix /shop",
	} {
		h.Equal(t, path, client.Get(path).Header.Get("X-Won"), want)
	}
	ack := gateway.Offer(h.Route("bad", `attachments {listener: "site"} rules {matches {path_pattern: "/*/a"}}`))
	h.Contains(t, "failures", fmt.Sprint(ack.Failures), "a wildcard must be the last segment")
}

func TestRewritesByAffixAndByRegex(t *testing.T) {
	t.Parallel()
	gateway := h.Site{}.Start(t, h.NewBackend(t, "app").Addr)
	rewrite := func(edit string) h.Resource {
		return h.Route("site", `attachments {listener: "site"} rules {actions {rewrite {path {`+edit+`}}}`+h.To("site")+`}`)
	}
	gateway.Apply(rewrite(`affixes {strip: "/api/" add: "v2/"}`))
	for path, want := range map[string]string{"/api/a?b": "/v2/a?b", "/api": "/v2", "/apiary": "/v2/apiary"} {
		h.Equal(t, path, h.Dial(t, gateway.Addr).Get(path).Echo().URI, want)
	}

	gateway.Apply(rewrite(`regex {pattern: "^/files(.*)-(\\d+)$" substitution: "/public/\\1/\\2"}`))
	for path, want := range map[string]string{"/files/a%2Fb-7?c": "/public/a%2Fb/7?c", "/other": "/other"} {
		h.Equal(t, path, h.Dial(t, gateway.Addr).Get(path).Echo().URI, want)
	}
	h.Dial(t, gateway.Addr).Get("/files../secret-7").Want(400)
	h.Contains(t, "failures", fmt.Sprint(gateway.Offer(rewrite(`regex {pattern: "a" substitution: "\\1"}`)).Failures), "is not a substitution")
}
