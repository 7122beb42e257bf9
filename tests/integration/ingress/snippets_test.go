package ingress

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	h "cuttle.dev/tests/harness"
)

func inLocation(snippet string, paths ...string) annotatedHost {
	return annotatedHost{annotations: annotations{"configuration-snippet": snippet}, paths: paths}
}

func inServer(snippet string, paths ...string) annotatedHost {
	return annotatedHost{annotations: annotations{"server-snippet": snippet}, paths: paths}
}

func TestHeaderDirectives(t *testing.T) {
	t.Parallel()
	cases := map[string]struct {
		args              string
		send              []string
		request, response []string
	}{
		"proxy_set_header": {args: `X-A "$service_name.$namespace:$service_port $location_path $proxy_upstream_name";
			proxy_set_header X-B ""; proxy_set_header X-Scheme again; proxy_set_header Connection upgrade`,
			send: []string{"X-A: forged", "X-B: forged"}, request: []string{"X-A: echo.default:80 / default-echo-80", "X-B:", "X-Scheme: http|again"}},
		"more_set_headers": {args: `"X-A: one;
			two" "X-B: $arg_b" X-C; more_set_headers -s 404 "X-D: 1"; more_set_headers -a -t application/json "X-E: 2"`,
			send: []string{"Reply-X-A: old", "Reply-X-C: old", "Reply-X-E: 1"}, response: []string{"X-A: one; two", "X-B: b", "X-C:", "X-D:", "X-E: 1|2"}},
		"more_clear_headers": {args: `"X-Debug-*"`, send: []string{"Reply-X-Debug-A: 1", "Reply-X-Debugger: 1"}, response: []string{"X-Debug-A:", "X-Debugger: 1"}},
		"more_set_input_headers": {args: `"X-A: $host"; more_set_input_headers -r "X-B: new" "X-C: new"`, send: []string{"X-B: old"},
			request: []string{"X-A: more-set-input-headers.test", "X-B: new", "X-C:"}},
		"more_clear_input_headers": {args: "X-A", send: []string{"X-A: 1"}, request: []string{"X-A:"}},
		"add_header":               {args: "X-A 1; add_header X-B 2 always", send: []string{"Reply-X-A: 0"}, response: []string{"X-A: 0|1", "X-B: 2"}},
		"proxy_hide_header":        {args: "X-A; add_header X-A $upstream_http_x_a$upstream_http_x_a", send: []string{"Reply-X-A: 0"}, response: []string{"X-A: 00"}},
		"proxy_pass_header": {args: "X-Accel-Buffering", send: []string{"Reply-X-Accel-Buffering: no", "Reply-X-Accel-Expires: 1"},
			response: []string{"X-Accel-Buffering: no", "X-Accel-Expires:"}},
		"expires": {args: `"1h 30m"`, send: []string{"Reply-Cache-Control: private"}, response: []string{"Cache-Control: max-age=5400"}},
	}
	hosts := annotatedHosts{}
	for name, c := range cases {
		hosts[strings.ReplaceAll(name, "_", "-")] = inLocation(name + " " + c.args + ";")
	}
	s := serveHosts(t, hosts, "")
	for name, c := range cases {
		r := s.get("http://"+strings.ReplaceAll(name, "_", "-")+".test/?b=b", c.send...).Want(200)
		s.wantFields(r.Echo().Header, c.request...)
		s.wantFields(r.Header, c.response...)
	}
	s.wantFields(s.get("http://add-header.test/", "Reply-Status: 404").Want(404).Header, "X-A:", "X-B: 2")
	expires, err := http.ParseTime(s.get("http://expires.test/").Header.Get("Expires"))
	h.Must(t, err)
	h.Equal(t, "Expires", time.Until(expires).Round(10*time.Minute), 90*time.Minute)
}

func TestAGRPCBackendGetsItsOwnHeaderDirectives(t *testing.T) {
	t.Parallel()
	snippet := "grpc_set_header X-G 1; proxy_set_header X-P 1; grpc_hide_header X-A; grpc_pass_header X-Accel-Expires;"
	s := serveHosts(t, annotatedHosts{
		"grpc": {annotations: annotations{"backend-protocol": "GRPC", "configuration-snippet": snippet}},
		"http": inLocation(snippet),
	}, "")
	r := s.get("http://grpc.test/", "Reply-X-A: 1", "Reply-X-Accel-Expires: 1").Want(200)
	s.wantFields(r.Echo().Header, "X-G: 1", "X-P:")
	s.wantFields(r.Header, "X-A:", "X-Accel-Expires: 1")
	s.wantFields(s.get("http://http.test/").Echo().Header, "X-G:", "X-P: 1")
}

func TestControlDirectives(t *testing.T) {
	t.Parallel()
	s := serveHosts(t, annotatedHosts{
		"return": inLocation(`if ($arg_to) { return https://$arg_to/; } if ($uri = /here) { return 301 /there; }
			if ($request_method = HEAD) { return 444; } default_type text/csv; return 200 "$uri,${literal_dollar}";`),
		"rewrite": inLocation(`rewrite ^/old/(.*) /new/$1 permanent; rewrite ^/a/(?!keep)(.*) /b/$1; rewrite ^/b/(.*) /c/$1?n=1 break;`),
		"set":     inLocation(`set $who anyone; if ($http_x_user ~* "^(?<name>\w+)@(.*)") { set $who "$name at $2"; } return 200 $who;`),
		"if":      inLocation(`if ($http_x_key != "k$arg_n") { return 401; } if ( $uri !~ ^/(?!private) ) { return 403 "no"; }`),
		"break":   inLocation(`if ($arg_stop) { break; } return 403;`),
		"groups":  {annotations: annotations{"use-regex": "true", "configuration-snippet": "proxy_set_header X-Id $1;"}, paths: []string{`/(\d+)`}},
		"again": {annotations: annotations{"server-snippet": `rewrite ^/s/(.*) /$1; location /closed { return 403; }`,
			"configuration-snippet": `rewrite ^/l/(.*) /$1 last; rewrite ^/loop /loop last;`}},
	}, "")
	s.wantRedirect("http://return.test/?to=a.test", 302, "https://a.test/")
	s.wantRedirect("http://return.test/here", 301, "http://return.test/there")
	s.wantText("http://return.test/a", "/a,$")
	s.wantFields(s.get("http://return.test/a").Header, "Content-Type: text/csv")
	if r, err := s.client("http:").Try("HEAD", "http://return.test/", ""); err == nil {
		t.Errorf("444 gave %v", r)
	}
	s.wantRedirect("http://rewrite.test/old/a?b", 301, "http://rewrite.test/new/a?b")
	s.wantForwardedAs("http://rewrite.test/a/x?y", "/c/x?n=1&y")
	s.wantForwardedAs("http://rewrite.test/a/keep", "/a/keep")
	s.wantText("http://set.test/", "anyone")
	s.wantText("http://set.test/", "ada at home", "X-User: ada@home")
	s.get("http://if.test/?n=1", "X-Key: k2").Want(401)
	s.get("http://if.test/?n=1", "X-Key: k1").Want(200)
	s.get("http://if.test/private", "X-Key: k").Want(403)
	s.get("http://break.test/?stop=1").Want(200)
	s.get("http://break.test/?stop=0").Want(403)
	s.wantFields(s.get("http://groups.test/42/x").Echo().Header, "X-Id: 42")
	s.wantForwardedAs("http://again.test/s/l/x", "/x")
	s.get("http://again.test/s/closed").Want(403)
	s.get("http://again.test/l/closed").Want(403)
	s.get("http://again.test/loop").Want(500)
}

func TestBlocksInheritHeaderDirectivesAsInNginx(t *testing.T) {
	t.Parallel()
	server := `add_header X-Server 1; more_set_headers "X-More: 1"; expires max; if ($arg_early) { return 204; }`
	s := serveHosts(t, annotatedHosts{
		"bare": inServer(server),
		"own": {annotations: annotations{"server-snippet": server, "configuration-snippet": `
			add_header X-Location 1; more_set_headers "X-Own: 1";
			if ($arg_a) { add_header X-A 1; more_set_headers "X-More: a"; expires off; }
			if ($arg_b) { set $b 1; }`}},
	}, controllerConfigMap(map[string]string{
		"http-snippet":     `more_set_headers "X-Http: 1"; map $a $b { default 1; } proxy_cache_path /tmp keys_zone=a:1m; server { listen 2443; }`,
		"server-snippet":   `location = /everywhere { return 200 "here"; }`,
		"location-snippet": `proxy_set_header X-Ingress $ingress_name;`,
		"default-type":     "text/x-own",
	}), withConfigMap)
	forever := "Cache-Control: max-age=315360000"
	r := s.get("http://bare.test/").Want(200)
	s.wantFields(r.Header, "X-Http: 1", "X-Server: 1", "X-More: 1", forever)
	s.wantFields(r.Echo().Header, "X-Ingress: bare")
	s.wantFields(s.get("http://own.test/everywhere").Want(200).Header, "X-Http: 1", "X-Server: 1", "X-Own:", "Content-Type: text/x-own")
	s.wantFields(s.get("http://own.test/?early=1").Want(204).Header, "X-Server: 1", "X-Location:", "X-Own:", "X-More: 1")
	s.wantFields(s.get("http://own.test/?a=1").Header, "X-Server:", "X-Location:", "X-A: 1", "X-Own: 1", "X-More: a", "Cache-Control:")
	// Only the last `if` that holds counts.
	for _, query := range []string{"", "a=1&b=1"} {
		s.wantFields(s.get("http://own.test/?"+query).Header, "X-Server:", "X-Location: 1", "X-A:", "X-Own: 1", "X-More: 1", forever)
	}
}

func TestLocationBlocksRankAsInNginx(t *testing.T) {
	t.Parallel()
	blocks := `
		location /p { return 200 prefix; }
		location /p/longer { return 200 longer; }
		location = /p/a.php { return 200 exact; }
		location ^~ /final/ { return 200 final; }
		location ~ \.php$ { return 200 first; }
		location ~* ^/(\w+)/.*\.php { return 200 "second $1"; }
		location = /robots.txt { return 200 robots; }
		location /empty { add_header X-A 1; }
		location /inside { internal; return 200; }`
	s := serveHosts(t, annotatedHosts{
		"location": inServer(blocks, "/", "/p/app", "/final/app"),
		"regex":    {annotations: annotations{"server-snippet": blocks, "use-regex": "true"}},
		"internal": inLocation(`location ~ \.key$ { return 410; } location /app/x { return 200 nested; }`, "/"),
		"outer":    inLocation(`location ~ ^/app/\d { return 410; }`, "/app/"),
	}, h.Ingress{Name: "beside", Host: "internal.test", Paths: []string{"/app echo"}}.YAML())
	for _, host := range []string{"http://location.test", "http://regex.test"} {
		for path, text := range map[string]string{"/p/a.php": "exact", "/p/b.php": "first", "/p/b.PHP": "second p", "/final/a.php": "final", "/final/a": "final"} {
			s.wantText(host+path, text)
		}
		s.wantFields(s.get(host+"/robots.txt").Header, "Content-Type: text/plain")
	}
	s.wantText("http://location.test/px", "prefix")
	s.wantText("http://location.test/p/longer/x", "longer")
	s.wantText("http://location.test/x.php%0A", "first")
	for _, url := range []string{"http://location.test/p/app/x", "http://location.test/final/app/x", "http://regex.test/px",
		"http://internal.test/a", "http://internal.test/app/x", "http://internal.test/app/a.key", "http://outer.test/app/x"} {
		h.Must(t, h.ServedBy("echo")(s.get(url), nil))
	}
	s.get("http://location.test/empty").Want(404)
	s.get("http://location.test/inside").Want(404)
	s.get("http://internal.test/a.key").Want(410)
	s.get("http://outer.test/app/1").Want(410)
}

func TestAccessDirectives(t *testing.T) {
	t.Parallel()
	auth := h.Serve(t, "auth", func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("X-User", "ada") })
	s := serveHosts(t, annotatedHosts{
		"allow":    inLocation("allow 0.0.0.0/0; allow ::/0; deny all;"),
		"deny":     inServer("allow 192.0.2.1; deny all; location /open { allow all; } location /own { set $a 1; }", "/", "/b"),
		"replaced": {annotations: annotations{"server-snippet": "deny all;", "allowlist-source-range": "0.0.0.0/0,::/0"}},
		"empty":    {annotations: annotations{"server-snippet": "deny all;", "denylist-source-range": ","}},
		"input":    {annotations: annotations{"auth-url": "http://" + auth.Addr + "/", "configuration-snippet": "more_clear_input_headers X-User;"}},
		"metrics":  inServer("location ~* /metrics { deny all; }"),
		"methods":  inLocation("limit_except GET { deny all; } return 204;"),
		"auth": {annotations: annotations{"auth-url": "http://" + auth.Addr + "/", "configuration-snippet": `
			auth_request_set $user $upstream_http_x_user; auth_request_set $code $upstream_status; proxy_set_header X-User $user; add_header X-Code $code;`}},
	}, h.Ingress{Name: "younger", Host: "deny.test", Paths: []string{"/c echo"}, Created: 1}.YAML())
	for url, status := range map[string]int{
		"allow.test/": 200, "deny.test/": 403, "deny.test/b": 403, "deny.test/c": 403, "deny.test/own": 403, "deny.test/open": 404,
		"replaced.test/": 200, "metrics.test/": 200, "metrics.test/a/Metrics": 403, "metrics.test/%6detrics": 403,
	} {
		s.get("http://" + url).Want(status)
	}
	s.get("http://input.test/").Want(500)
	if status := s.get("http://empty.test/").Status; status != 403 && status != 500 {
		t.Errorf("a list without addresses lifts the server's deny: %d", status)
	}
	for method, status := range map[string]int{"GET": 204, "HEAD": 204, "POST": 403} {
		s.client("http:").Send(method, "http://methods.test/", "").Want(status)
	}
	r := s.get("http://auth.test/", "X-User: forged").Want(200)
	s.wantFields(r.Echo().Header, "X-User: ada")
	s.wantFields(r.Header, "X-Code: 200")
}

func TestWhatCannotGuardLeavesItsPathsOpen(t *testing.T) {
	t.Parallel()
	auth := h.Serve(t, "auth", func(w http.ResponseWriter, _ *http.Request) { w.Header().Set("Set-Cookie", "session=new") })
	s := serveHosts(t, annotatedHosts{
		"heads":    inServer("ignore_invalid_headers off; http2_max_header_size 64k; http2_max_field_size 16k; http2_max_concurrent_streams 9;"),
		"disabled": inLocation("proxy_ssl_verify off; grpc_ssl_verify off; modsecurity off; auth_basic off;"),
		"verify":   inLocation("proxy_ssl_verify on;"),
		"timing": inLocation(`add_header X-Cache $upstream_cache_status; add_header X-A 1;
			more_set_headers "X-Took: ${request_time}s" "X-B: 2";`),
		"mapped": inLocation(`more_set_headers "X-Frame-Options: $hostname_policy";`),
		"input":  inLocation(`more_set_input_headers "X-Tls: $ssl_protocol";`),
		"cookie": {annotations: annotations{"auth-url": "http://" + auth.Addr + "/", "configuration-snippet": `
			auth_request_set $auth_cookie $upstream_http_set_cookie; add_header Set-Cookie $auth_cookie;`}},
	}, controllerConfigMap(map[string]string{"lua-shared-dicts": "certificate_data: 100"}), withConfigMap)
	for host, status := range map[string]int{"heads": 200, "disabled": 200, "timing": 200, "cookie": 200, "verify": 500, "mapped": 500, "input": 500} {
		h.Equal(t, "the status for "+host, s.get("http://"+host+".test/").Status, status)
	}
	s.wantFields(s.get("http://timing.test/").Header, "X-Cache:", "X-Took:", "X-A: 1", "X-B: 2")
	s.wantFields(s.get("http://cookie.test/").Header, "Set-Cookie: session=new")
}

func TestASnippetThatIsNotUnderstoodClosesItsPaths(t *testing.T) {
	t.Parallel()
	refused := []string{
		"access_by_lua_block { ngx.exit(403) }", "proxy_pass http://other;", "set $proxy_upstream_name other;", "set $remote_addr 1;",
		"if ($geoip_country_code = XX) { return 403; }", "if (-f $uri) { return 403; }", `if ($uri ~ (a)\1) { return 403; }`,
		"if ($uri ~ a(?!b)) { return 403; }", "if ($a) { deny all; }", "if () { }", "if ( ) { }", "deny everyone;", "deny all", "deny;",
		"return 403; } location /a {", "rewrite ^ /a sometimes;", "return 99;", "limit_except GET { auth_basic x; }",
		"if ($remote_user = eve) { return 403; }", "if ($ssl_client_v_remain = 0) { return 403; }", "log_by_lua_file a.lua;",
		"more_clear_input_headers X-A; proxy_set_header X-B $http_x_a;", strings.Repeat("break;", 1001),
	}
	hosts := annotatedHosts{
		"server":   inServer("location /a { try_files $uri =404; }", "/b"),
		"exact":    inLocation("location ~ a { deny all; }", "=/a"),
		"harmless": inLocation("proxy_buffer_size 8k; chunked_transfer_encoding off; sub_filter a b; add_header X-A 1;"),
		"waived":   inLocation("mystery on; proxy_set_header X-Country $geoip_country_code; if ($arg_a) { return 403; }"),
	}
	for i, snippet := range refused {
		hosts[fmt.Sprint("h", i)] = inLocation(snippet, "/a")
	}
	others := h.Ingress{Name: "beside-server", Host: "server.test", Paths: []string{"/c echo"}, Created: 1}.YAML() +
		h.Ingress{Name: "beside-path", Host: "h0.test", Paths: []string{"/c echo"}, Created: 1}.YAML()
	s := serveHosts(t, hosts, others)
	for i, snippet := range refused {
		h.Equal(t, "the status for "+snippet, s.get(fmt.Sprintf("http://h%d.test/a", i)).Status, 500)
	}
	s.get("http://h0.test/c").Want(200)
	for _, url := range []string{"server.test/a", "server.test/b", "server.test/c", "exact.test/a", "waived.test/"} {
		s.get("http://" + url).Want(500)
	}
	s.wantFields(s.get("http://harmless.test/").Want(200).Header, "X-A: 1")
	s.AwaitOutput("line 1, try_files: it is not supported")

	s = serveHosts(t, annotatedHosts{"waived": hosts["waived"]}, "", "waive: [mystery, proxy_set_header]")
	s.wantFields(s.get("http://waived.test/", "X-Country: forged").Want(200).Echo().Header, "X-Country:")
	s.get("http://waived.test/?a=1").Want(403)

	s = serveHosts(t, annotatedHosts{"a": {}}, controllerConfigMap(map[string]string{"http-snippet": "limit_req zone=all;"}), withConfigMap)
	s.get("http://a.test/").Want(500)
}
