package traffic

import (
	"fmt"
	"strings"
	"testing"

	h "cuttle.dev/tests/harness"
)

func TestBadConfigFailsOnlyItsRoute(t *testing.T) {
	t.Parallel()
	rate := func(more string) string { return `{"requests": 1, "window": "1s", ` + more + `}` }
	store := func(more string) string { return rate(`"scope": "global", "store": {` + more + `}`) }
	at := `"keyPrefix": "p", "address": "` + h.NewAddr() + `"`
	cases := [][3]string{
		{"rate_limit", `{"window": "1s"}`, "requests: is required"},
		{"rate_limit", `{"requests": -1, "window": "1s"}`, "requests: must be a whole number"},
		{"rate_limit", `{"requests": 1, "window": "0s"}`, "window: must be a duration"},
		{"rate_limit", `{"requests": 1, `, "config: "},
		{"rate_limit", rate(`"brust": 2`), "brust: unknown key"},
		{"rate_limit", rate(`"algorithm": "fixedWindow", "burst": 2`), "burst: is only for tokenBucket"},
		{"rate_limit", rate(`"by": ["route", "ip"]`), "by[1]: must be one of route, rule, clientAddress"},
		{"rate_limit", rate(`"by": ["header"]`), "header: is required"},
		{"rate_limit", rate(`"header": "X-Key"`), "header: has no effect"},
		{"rate_limit", rate(`"by": ["header"], "header": "Connection"`), "header: describes one hop"},
		{"rate_limit", rate(`"maxKeys": 1000000000`), "maxKeys: must be a whole number"},
		{"rate_limit", rate(`"scope": "global"`), "store: is required"},
		{"rate_limit", rate(`"store": {` + at + `}`), "store: has no effect unless scope is global"},
		{"rate_limit", store(`"keyPrefix": "p", "address": "localhost"`), "store.address: must be host:port"},
		{"rate_limit", store(`"address": "localhost:1"`), "store.keyPrefix: is required"},
		{"rate_limit", store(at + `, "passwordCredential": "absent"`), "store.passwordCredential: must be the name"},
		{"rate_limit", store(at + `, "username": "u"`), "store.passwordCredential: is required"},
		{"rate_limit", store(at + `, "timeout": "1m"`), "store.timeout: must be a duration"},
		{"ip_rules", `{"allow": ["10.0.0.0/8", "10.0.0.0/33"]}`, "allow[1]: must be an IP address"},
		{"ip_rules", `{"deny": ["10.0.0.9-10.0.0.1"]}`, "deny[0]: must be an IP address"},
		{"ip_rules", `{"deny": ["10.0.0.1-::1"]}`, "deny[0]: must be an IP address"},
		{"ip_rules", `{"deny": ["10.0.0.1/"]}`, "deny[0]: must be an IP address"},
		{"ip_rules", `{"allow": "10.0.0.1"}`, "allow: must be a list"},
		{"body_limit", `{}`, "maxBytes: is required"},
		{"body_limit", `{"maxBytes": "1Mi"}`, "maxBytes: must be a whole number"},
		{"request_id", `{"header": "Content-Length"}`, "header: must be a header that can be set"},
		{"security_headers", `{"csp": "a\r\nSet-Cookie: b"}`, "csp: must not hold a control character"},
		{"compression", `{"algorithms": ["gzip", "deflate"]}`, "algorithms[1]: must be one of br, zstd, gzip"},
		{"compression", `{"level": 22}`, "level: must be a whole number from 1 to 9"},
		{"compression", `{"types": ["html"]}`, "types[0]: must be like text/html"},
		{"error_pages", `{}`, "needs reply or pages"},
		{"error_pages", `{"pages": [{"body": "x"}]}`, "pages[0]: needs statuses or causes"},
		{"error_pages", `{"pages": [{"statuses": ["500-600"]}]}`, "pages[0].statuses[0]: must be a status"},
		{"error_pages", `{"pages": [{"causes": ["no_endpoints"]}]}`, "pages[0].causes[0]: must be one of"},
		{"error_pages", `{"reply": {"status": 204, "body": "x"}}`, "reply.body: must be empty"},
		{"error_pages", `{"reply": {"headers": {"Transfer-Encoding": "x"}}}`, "reply.headers.Transfer-Encoding: is not a header"},
		{"relocate", `{"stripPrefix": "/a; Domain=b.test"}`, "stripPrefix: must be a path"},
		{"relocate", `{"replaceRedirects": [{"to": "/"}]}`, "replaceRedirects[0]: must have either from or regex"},
		{"transform", steps(rewrite("(", "/", "last")), "steps[0].rewrite.regex: is not a valid RE2 expression"},
		{"transform", steps(rewrite("a", "/${a", "last")), "steps[0].rewrite.to: the '$' at byte 2 starts no variable"},
		{"transform", steps(`{"set": {"name": "remote_user"}}`), "steps[0].set.name: is a built-in variable"},
		{"transform", steps(rewrite("(?P<ssl_client_verify>.*)", "/", "last")), "names a built-in variable"},
		{"transform", steps(`{"stop": true, "respond": {"status": 200}}`), "steps[0]: may have only one of"},
		{"transform", steps(`{"then": [{"then": []}]}`), "steps[0].then[0].then: unknown key"},
		{"transform", `{"guard": false, "steps": [{"respond": {"status": 403}}]}`, "respond.status: refuses requests"},
		{"transform", steps(strings.Repeat("{}, ", 256) + "{}"), "steps: may have at most 256 items"},
		{"transform", steps(strings.Repeat(rewrite("a{1000}b{1000}", "/", "last")+",", 200) + "{}"), "instructions in all"},
		{"headers", `{"request": [{"name": "Connection", "value": "close"}]}`, "request[0].name: must name a header"},
		{"headers", `{"request": [{"name": "Host", "value": "a/b"}]}`, "request[0].value: must be a host"},
		{"headers", `{"response": [{"name": "A", "value": "a\r\nB: c"}]}`, "response[0].value: must not hold a control character"},
		{"headers", `{"response": [{"name": "A", "statuses": ["200"]}]}`, "response[0].statuses: must be a list of numbers"},
	}
	gateway := h.Site{}.Start(t, h.NewBackend(t, "a").Addr)
	var resources []h.Resource
	for i, c := range cases {
		name := fmt.Sprint("case", i)
		resources = append(resources, h.Filter(name, c[0], c[1]), route(name, h.To("site")+fmt.Sprintf("filters: %q", name)))
	}
	messages := map[string]string{}
	for _, failure := range gateway.Offer(resources...).Failures {
		if strings.HasSuffix(failure.Key.Kind, "FILTER") {
			messages[failure.Key.Name] = failure.Message
		}
	}
	for i, c := range cases {
		name := fmt.Sprint("case", i)
		h.Contains(t, "the failure of "+c[1], messages[name], c[0], c[2])
		h.Equal(t, "the status under "+c[1], h.Get(t, gateway.URL+"/"+name).Status, 500)
	}
	h.Get(t, gateway.URL).Want(200)
}
