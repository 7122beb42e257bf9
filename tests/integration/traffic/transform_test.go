package traffic

import (
	"fmt"
	"strings"
	"testing"

	h "cuttle.dev/tests/harness"
)

func transforming(t *testing.T, config string, more ...h.Resource) *h.Gateway {
	filters := append([]h.Resource{filter("transform", config)}, more...)
	return behindBalancer(filters...).Start(t, h.NewBackend(t, "a").Addr)
}

func rewrite(regex, to, flag string) string {
	return fmt.Sprintf(`{"rewrite": {"regex": %q, "to": %q, "flag": %q}}`, regex, to, flag)
}

func steps(list ...string) string { return `{"steps": [` + strings.Join(list, ", ") + `]}` }

// ask sends the target exactly as it is written.
func ask(t *testing.T, gateway *h.Gateway, target string, headers ...string) *h.Response {
	t.Helper()
	return h.Dial(t, gateway.Addr).Get(target, append(headers, "Host: Shop.test:8443")...)
}

func TestVariablesDescribeTheRequest(t *testing.T) {
	t.Parallel()
	want := map[string]string{
		"$request_uri": "/a//b%2Fc%20d?X=1+2&y", "$uri": "/a/b/c d", "$is_args$args": "?X=1+2&y", "$arg_x,$arg_y": "1+2,",
		"$escaped_request_uri": "%2Fa%2F%2Fb%252Fc%2520d%3FX%3D1%2B2%26y", "$request_method $server_protocol": "GET HTTP/1.1",
		"$host $http_host": "shop.test Shop.test:8443", "$best_http_host $best_host": "outer.test:444 outer.test",
		"$scheme $pass_access_scheme $pass_port": "http https 444", "$https$ssl_server_name$remote_user$unset": "",
		"$remote_addr;$proxy_add_x_forwarded_for": "1.2.3.4;1.2.3.4, 127.0.0.1", "$binary_remote_addr": "\x01\x02\x03\x04",
		"${HTTP_X_Colour}ish $http_api_key": "redish k", "$cookie_b": "2", "$req_id": "given", "$$1 ${literal_dollar}": "$1 $",
	}
	var list []string
	for text := range want {
		list = append(list, fmt.Sprintf(`{"when": [{"value": "$http_text", "equals": %q}], "respond": {"status": 200, "text": %q}}`,
			strings.ReplaceAll(text, "$", "$$"), "["+text+"]"))
	}
	gateway := transforming(t, steps(list...))
	for text, value := range want {
		response := ask(t, gateway, "/x/../a//b%2Fc%20d?X=1+2&y", "Text: "+text, "X-Colour: red", "Api_Key: k", "Cookie: ab=1; b=2",
			"X-Forwarded-For: 1.2.3.4", "X-Forwarded-Proto: https", "X-Forwarded-Host: outer.test:444", "X-Request-Id: given")
		h.Equal(t, text, response.Body, "["+value+"]")
	}
}

func TestOnlyTrustedProxiesChangeForwardedVariables(t *testing.T) {
	t.Parallel()
	gateway := h.Filtered(filter("transform", steps(
		`{"respond": {"status": 200, "text": "$pass_access_scheme $best_http_host $pass_port $remote_addr"}}`))).Start(t)
	response := ask(t, gateway, "/", "X-Forwarded-For: 1.2.3.4", "X-Forwarded-Proto: https", "X-Forwarded-Host: other.test")
	h.Equal(t, "variables", response.Body, "http Shop.test:8443 8443 127.0.0.1")
}

func TestRewriteGivesTheBackendANewTarget(t *testing.T) {
	t.Parallel()
	gateway := transforming(t, steps(
		rewrite("^/keep/(.*)", "/v2/$1", "break"), rewrite("^/drop/(.*)", "/$1?", "break"), rewrite("^/query/(.*)", "/?q=$1", "break"),
		rewrite("^/glue(?P<rest>.*)", "/public/$rest", "break"), `{"set": {"name": "args", "value": "set=$arg_a b"}}`))
	for target, want := range map[string]string{
		"/keep/a?b=%7e": "/v2/a?b=%7e", "/keep/%41//%2f%20%25%3F%0a": "/v2/A/%20%25%3F%0A", "/drop/a?b": "/a",
		"/query/a%26b+c?d": "/?q=a%26b%2Bc&d", "/glue/a": "/public/a", "/%6fther?a=1": "/other?set=1%20b",
	} {
		h.Equal(t, target, ask(t, gateway, target).Echo().URI, want)
	}
	for _, target := range []string{"/glue../secret", "/glue..;/secret", "/glue..%5Csecret", "/keep/..%2Fsecret"} {
		h.Equal(t, target, ask(t, gateway, target).Status, 400)
	}
}

func TestRedirectsTakeVariablesAndStayOnOneLine(t *testing.T) {
	t.Parallel()
	gateway := transforming(t, `{"redirectBase": "$scheme://$host", "steps": [`+
		rewrite("^/old/(.*)", "/new/$1", "permanent")+","+rewrite("^/away/(.*)", "https://other.test/?p=$1", "last")+
		`, {"respond": {"status": 307, "location": "$uri"}}]}`)
	for target, want := range map[string]string{
		"/old/a%20b?c": "301 http://shop.test/new/a%20b?c", "/away/a%26b?c": "302 https://other.test/?p=a%26b&c",
		"/a%0d%0aSet-Cookie:b": "307 http://shop.test/a%0D%0ASet-Cookie:b",
	} {
		response := ask(t, gateway, target)
		h.Equal(t, target, fmt.Sprint(response.Status, " ", response.Header.Get("Location")), want)
	}
}

func TestConditionsChooseSteps(t *testing.T) {
	t.Parallel()
	gateway := transforming(t, `{"contentType": "text/html", "steps": [
		{"when": [{"value": "$arg_stop"}], "stop": true},
		{"when": [{"value": "$arg_a", "equals": "1", "negate": true}, {"value": "$uri", "matches": "^/(.)"}],
		 "then": [{"set": {"name": "First", "value": "$1"}}, {"respond": {"status": 403, "text": "$first"}}]}],
		"lastSteps": [{"when": [{"value": "$arg_last"}], "respond": {"status": 204}}]}`)
	for target, want := range map[string]int{"/x": 403, "/x?stop=0": 403, "/": 200, "/x?a=1": 200, "/x?stop=1": 200, "/x?stop=1&last=1": 204} {
		h.Equal(t, target, ask(t, gateway, target).Status, want)
	}
	response := ask(t, gateway, "/xy")
	h.Equal(t, "answer", response.Header.Get("Content-Type")+" "+response.Body, "text/html x")
}

func TestRewrittenRequestIsRoutedAgain(t *testing.T) {
	t.Parallel()
	gateway := transforming(t, `{"firstSteps": [{"set": {"name": "runs", "value": "${runs}f"}}, `+rewrite("^/first/(.*)", "/$1", "break")+`],
		"steps": [{"set": {"name": "runs", "value": "${runs}s"}}, `+rewrite("^/x(.*)", "/$1", "last")+`]}`,
		filter("headers", `{"request": [{"name": "Trail", "value": "$runs $request_uri $uri"}]}`))
	elsewhere := func(name, namespace string) h.Resource {
		return h.RouteFrom(name, fmt.Sprintf(`source {namespace: %q name: %q} attachments {listener: "site"}
			rules {matches {path_prefix: "/%[2]s"} %s filters: "transform" filters: "headers"}`, namespace, name, h.To("site")))
	}
	gateway.Apply(elsewhere("near", ""), elsewhere("far", "other"),
		filter("ip_rules", `{"deny": ["0.0.0.0/0"]}`), route("closed", h.To("site")+`filters: "ip_rules"`))
	ten := strings.Repeat("x", 10)
	for target, want := range map[string]string{
		"/a": "fs /a /a", "/xxa?b": "fsss /xxa?b /a", "/first/xa": "fss /first/xa /a", "/xnear": "fss /xnear /near",
		"/" + ten: "f" + strings.Repeat("s", 11) + " /" + ten + " /",
		// Another namespace's rule starts afresh.
		"/xfar": "fs /far /far",
	} {
		h.Equal(t, target, ask(t, gateway, target).Echo().Header.Get("Trail"), want)
	}
	ask(t, gateway, "/x"+ten).Want(500)
	ask(t, gateway, "/xclosed").Want(403)
}

func TestListenersTransformRunsOnceBeforeRouting(t *testing.T) {
	t.Parallel()
	site := h.Site{Listener: "has_filters: true", Others: []h.Resource{
		filter("transform", `{"firstSteps": [`+rewrite("^/x(.*)", "/$1", "last")+`], "steps": [`+rewrite("^/y(.*)", "/$1", "break")+`]}`),
		h.Route("before", `pre_routing: true attachments {listener: "site"} rules {filters: "transform"}`),
		filter("ip_rules", `{"deny": ["0.0.0.0/0"]}`), route("closed", h.To("site")+`filters: "ip_rules"`)}}
	gateway := site.Start(t, h.NewBackend(t, "a").Addr)
	h.Equal(t, "target", ask(t, gateway, "/xyya?b").Echo().URI, "/ya?b")
	ask(t, gateway, "/yclosed").Want(403)
}

func TestRewriteDoesNotLeadPastAnotherRulesGuard(t *testing.T) {
	t.Parallel()
	backend := h.NewBackend(t, "a")
	site := h.Filtered(filter("transform", steps(rewrite("^/open/(.*)", "/$1", "break"))))
	gateway := site.Start(t, backend.Addr)
	gateway.Apply(filter("ip_rules", `{"deny": ["0.0.0.0/0"]}`), route("closed", `filters: "ip_rules" guards: "ip_rules"`))
	ask(t, gateway, "/open/a").Want(200)
	ask(t, gateway, "/open/closed").Want(400)
	h.Equal(t, "requests at the backend", backend.Requests.Load(), 1)
}

func TestWithheldParameterIsInNoVariable(t *testing.T) {
	t.Parallel()
	gateway := transforming(t, steps(rewrite("^/x(.*)", "/$1", "last"), rewrite("^/y(.*)", "/$1?new", "break")),
		filter("credentials", `{"queryParameters": ["key"]}`), filter("headers", `{"request": [{"name": "Seen", "value": "$request_uri $args $arg_key."}]}`))
	for target, want := range map[string]string{"/a?key=k&b": "/a?b b .", "/xa?key=k&b": "/xa?b b .", "/ya?key=k&b": "/ya?b new&b ."} {
		h.Equal(t, target, ask(t, gateway, target).Echo().Header.Get("Seen"), want)
	}
}

func TestStatus444GivesNoAnswer(t *testing.T) {
	inEachVersion(t, func(t *testing.T, client *h.Client) {
		gateway := transforming(t, steps(`{"when": [{"value": "$arg_drop"}], "respond": {"status": 444}}`))
		if response, err := client.Try("POST", gateway.URL+"/?drop=1", "body"); err == nil {
			t.Fatalf("got %v", response)
		}
		client.Get(gateway.URL).Want(200)
	})
}

func TestStepsHaveBoundedCost(t *testing.T) {
	t.Parallel()
	double := strings.Repeat(`{"set": {"name": "a", "value": "$a$a$arg_a"}}, `, 60)
	gateway := transforming(t, steps(double+`{"when": [{"value": "$http_long", "matches": "(a|b)*a.{900}c", "negate": true}], "stop": true}`,
		`{"respond": {"status": 403}}`))
	ask(t, gateway, "/?a=1").Want(500)
	ask(t, gateway, "/", "Long: "+strings.Repeat("ab", 8000)).Want(503)
	ask(t, gateway, "/", "Long: "+strings.Repeat("ab", 20)).Want(200)
}

func TestGuardsOfTheRuleJudgeTheRewrittenPath(t *testing.T) {
	t.Parallel()
	strip := filter("transform", steps(rewrite("^/v1/(.*)", "/$1", "break")))
	for _, rules := range []string{
		`"defaultAction": "allow", "rules": [{"action": "deny", "paths": ["/closed"]}]`,
		// Nothing denies it. But another rule has the same guard for that path, so something must allow it.
		`"rules": [{"paths": ["/v1/*"]}]`,
	} {
		site := h.Filtered(strip, filter("authorization", `{"allowAnonymous": true, `+rules+`}`))
		site.Rule += `guards: "authorization"`
		gateway := site.Start(t, h.NewBackend(t, "a").Addr)
		if !strings.Contains(rules, "deny") {
			gateway.Apply(route("closed", h.To("site")+`filters: "authorization" guards: "authorization"`))
		}
		h.Equal(t, "an open path under "+rules, ask(t, gateway, "/v1/a").Status, 200)
		h.Equal(t, "a closed path under "+rules, ask(t, gateway, "/v1/closed").Status, 401)
	}
}
