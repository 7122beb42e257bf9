package traffic

import (
	"testing"

	h "cuttle.dev/tests/harness"
)

const shop = `{"stripPrefix": "/shop/", "addPrefix": "/v2", "redirects": true, "cookiePath": true}`

// relocating starts a gateway whose backend is asked for as cart:80.
func relocating(t *testing.T, config string) *h.Gateway {
	site := behindBalancer(filter("relocate", config))
	site.Rule += `actions {rewrite {hostname: "cart:80"}}`
	return site.Start(t, puppet(t).Addr)
}

// wantRelocated takes what the backend says and what the client should get, with "" for the same.
func wantRelocated(t *testing.T, client *h.Client, url, name string, values map[string]string, headers ...string) {
	t.Helper()
	for said, want := range values {
		if want == "" {
			want = said
		}
		response := client.Get(url, append(headers, "Host: shop.test:8443", "Say: "+name+": "+said)...)
		h.Equal(t, name+": "+said, response.Header.Values(name), []string{want})
	}
}

func TestRedirectsGetTheOuterPath(t *testing.T) {
	inEachVersion(t, func(t *testing.T, client *h.Client) {
		url := relocating(t, shop).URL
		outer := "http://shop.test:8443/shop/"
		if client.Get(url).TLS != nil {
			outer = "https://shop.test:8443/shop/"
		}
		wantRelocated(t, client, url, "Location", map[string]string{
			"/": "/shop/", "/login": "/shop/login", "/v2/login?next=/v2#a": "/shop/login?next=/v2#a",
			"/v2": "/shop", "/v2?a": "/shop?a", "/v20": "/shop/v20",
			"http://cart:80/v2/a": outer + "a", "HTTP://Cart/a": outer + "a",
			"//cart/a": outer + "a", "http://cart?a": outer + "?a",
			"login": "", "../a": "", "?a": "", "//other.test/a": "", "https://cart/a": "", "http://cart:81/a": "",
			"http://cart.other.test/a": "", "http://cart@other.test/a": "", "mailto:a@cart": "",
		})
		wantRelocated(t, client, url, "Location", map[string]string{"http://cart/a": "https://shop.test:8443/shop/a"}, "X-Forwarded-Proto: https")
		wantRelocated(t, client, url, "Content-Location", map[string]string{"/v2/a.json": "/shop/a.json"})
		wantRelocated(t, client, url, "Refresh", map[string]string{
			"5; url=/a": "5; url=/shop/a", "0;URL = '/v2'": "0;URL = '/shop'", "1.5, /a": "1.5, /shop/a",
			"5": "", "5; url=https://other.test/": "",
		})
	})
}

func TestCookiesGetTheOuterPath(t *testing.T) {
	inEachVersion(t, func(t *testing.T, client *h.Client) {
		url := relocating(t, shop).URL
		wantRelocated(t, client, url, "Set-Cookie", map[string]string{
			"a=1; Path=/": "a=1; Path=/shop/", "a=1;path=/v2; Domain=cart": "a=1;path=/shop; Domain=cart",
			"Path=/a; Path=/b": "Path=/a; Path=/shop/b", "a=Path=/": "", "a=1; Path=": "", "a=1; XPath=/": "",
		})
		dated := "b=2; Expires=Thu, 01 Jan 2099 00:00:00 GMT"
		wantHeaders(t, client.Get(url, "Say: Set-Cookie: a=1; Path=/a", "Say: Set-Cookie: "+dated).Header,
			"Set-Cookie: a=1; Path=/shop/a | "+dated)
	})
}

func TestRedirectsAndCookiesAreSeparateChoices(t *testing.T) {
	t.Parallel()
	for key, want := range map[string][]string{
		"redirects":  {"Location: /a", "Set-Cookie: a=1; Path=/v2"},
		"cookiePath": {"Location: /v2/a", "Set-Cookie: a=1; Path=/"},
	} {
		gateway := relocating(t, `{"addPrefix": "v2", "`+key+`": true}`)
		wantHeaders(t, h.Get(t, gateway.URL, "Say: Location: /v2/a", "Say: Set-Cookie: a=1; Path=/v2").Header, want...)
	}
}

func TestRelocatedPathNeverBecomesAHost(t *testing.T) {
	t.Parallel()
	url := relocating(t, `{"addPrefix": "/v2", "redirects": true}`).URL
	wantRelocated(t, h.NewClient(t, h.ClientOptions{}), url, "Location", map[string]string{
		"/v2//other.test": "/.//other.test", `/v2/\other.test`: `/./\other.test`,
	})
}

func TestRelocationKnowsTheRealSchemeAndEndpoint(t *testing.T) {
	t.Parallel()
	ca, backend := h.NewCA(t), puppet(t)
	site := h.Filtered(filter("relocate", shop))
	site.Cert, site.Cluster = ca.Issue("shop.test"), "endpoint_as_host: true"
	gateway := site.Start(t, backend.Addr)
	client := h.NewClient(t, h.ClientOptions{TLS: ca.ClientConfig("shop.test")})
	wantRelocated(t, client, gateway.URL, "Location",
		map[string]string{"http://" + backend.Addr + "/a": "https://shop.test:8443/shop/a"}, "X-Forwarded-Proto: http")
}

func TestBackendsRedirectToHTTPSIsNoLoop(t *testing.T) {
	t.Parallel()
	gateway := h.Filtered(filter("relocate", shop)).Start(t, puppet(t).Addr)
	response := h.Get(t, gateway.URL, "Host: shop.test", "Say: Location: https://shop.test/v2/a")
	wantHeaders(t, response.Header, "Location: https://shop.test/shop/a")
}

func TestFiltersOwnRedirectIsNotRelocated(t *testing.T) {
	t.Parallel()
	login := filter("error_pages", `{"reply": {"status": 302, "headers": {"Location": "/login"}}}`)
	gateway := h.Filtered(login, filter("relocate", shop)).Start(t)
	wantHeaders(t, h.Get(t, gateway.URL).Want(302).Header, "Location: /login")
}

func TestReplacementsRewriteRedirectsAndCookies(t *testing.T) {
	t.Parallel()
	url := relocating(t, `{"redirectBase": "https://$host",
		"replaceRedirects": [{"from": "http://cart/", "to": "/shop/"}, {"regex": "^http://([a-z]+):81(/.*)", "to": "http://$http_host/$1$2"}],
		"replaceCookieDomains": [{"from": "cart", "to": "$host"}],
		"replaceCookiePaths": [{"from": "/v2/", "to": "/$arg_p/"}, {"regex": "^/old$", "to": "/"}]}`).URL
	client := h.NewClient(t, h.ClientOptions{})
	wantRelocated(t, client, url, "Location", map[string]string{
		"http://cart/a?b": "https://shop.test/shop/a?b", "http://pay:81/a": "http://shop.test:8443/pay/a", "/a": "", "http://other/": "",
	})
	wantRelocated(t, client, url, "Refresh", map[string]string{"5; url=http://cart/a": "5; url=/shop/a", "5": ""})
	wantRelocated(t, client, url+"/?p=a;Secure", "Set-Cookie", map[string]string{
		"a=1; Domain=.Cart; Path=/v2/x": "a=1; Domain=shop.test; Path=/a%3BSecure/x", "a=1; path=/old": "a=1; path=/",
		"a=1; Domain=cart.test; Path=/v2": "",
	})
}
