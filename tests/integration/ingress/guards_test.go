package ingress

import (
	"encoding/base64"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	h "cuttle.dev/tests/harness"
)

// guarded is an Ingress for NAME.test whose paths, by default "/", lead to the Service app.
func guarded(name string, options annotations, paths ...string) string {
	if len(paths) == 0 {
		paths = []string{"/ app"}
	}
	return h.Ingress{Name: name, Host: name + ".test", Annotations: options, Paths: paths}.YAML()
}

func guardedApp(t *testing.T) string { return h.ServiceYAML("app", h.NewBackend(t, "app").Addr) }

// from returns a client at 127.0.0.n.
func (s *site) from(n int) *h.Client {
	return h.NewClient(s.t, h.ClientOptions{Addr: s.HTTP, From: fmt.Sprintf("127.0.0.%d", n)})
}

// statusesFrom lists what the clients at 127.0.0.1, .2 and .3 get.
func (s *site) statusesFrom(method, url string, headers ...string) string {
	s.t.Helper()
	var statuses []string
	for n := 1; n <= 3; n++ {
		statuses = append(statuses, fmt.Sprint(s.from(n).Send(method, url, "", headers...).Status))
	}
	return strings.Join(statuses, " ")
}

func opaqueSecret(namespace, name string, data map[string]string) string {
	return strings.NewReplacer("kind: ConfigMap", "kind: Secret", "\ndata:\n", "\nstringData:\n").
		Replace(configMap(namespace, name, data))
}

func basicHeader(user, password string) string {
	return "Basic " + base64.StdEncoding.EncodeToString([]byte(user+":"+password))
}

// Each is of the password "secret".
var passwordHashes = map[string]string{
	"apr1":   "$apr1$abcdefgh$h9FWgUz3n9YxylKLlR5SQ/",
	"sha":    "{SHA}5en6G6MezRroT3XKqkdPOmY/BfQ=",
	"ssha":   "{SSHA}gVK8WC9YyFT1gMsQHTGCgT3sSv5zYWx0",
	"plain":  "{PLAIN}secret",
	"des":    "abNANd1rDfiNc",
	"md5":    "$1$abc$iCQ2D3nhptRYi27fDYv2s1",
	"sha256": "$5$abc$qsg6EHbUzHQzF1POlD7zUwBINSELQxypPaeDcZe6vH0",
	"sha512": "$6$rounds=1000$abc$MqEcPZUYRGGcOeq7PhMpfjfu/F0HrVEI0OlZBijWvO8mSG77iNUDP5MqFceKpJTBc8iITVtNyLiNTRNCxv6oh0",
	"bcrypt": "$2y$04$abcdefghijklmnopqrstuu2r9OfJnfCsdneAXAGHnS4UpFFP8WIrW",
}

// passwordFile is the Secret users, in which each name of passwordHashes is a user.
func passwordFile() string {
	lines := ""
	for user, hash := range passwordHashes {
		lines += user + ":" + hash + "\n"
	}
	return opaqueSecret("default", "users", map[string]string{"auth": lines})
}

func TestSourceRangesReplaceTheConfigMapsAndDenialWins(t *testing.T) {
	t.Parallel()
	s := serve(t, guardedApp(t)+
		controllerConfigMap(map[string]string{
			"whitelist-source-range": "127.0.0.1,127.0.0.2", "denylist-source-range": "127.0.0.2", "block-cidrs": "127.0.0.9/32"})+
		guarded("plain", nil)+
		guarded("allow", annotations{"allowlist-source-range": "127.0.0.3/31, 127.0.0.9"})+
		guarded("alias", annotations{"whitelist-source-range": "127.0.0.0/8", "denylist-source-range": "127.0.0.1"}),
		withConfigMap)
	for host, want := range map[string]string{"plain": "200 403 403", "allow": "403 403 200", "alias": "403 200 200"} {
		h.Equal(t, host, s.statusesFrom("GET", "http://"+host+".test/"), want)
	}
	s.from(9).Get("http://allow.test/").Want(403)
	s.from(1).Get("http://allow.test/", "X-Forwarded-For: 127.0.0.3").Want(403)
}

func TestTheFirstAddressRuleOfASnippetDecides(t *testing.T) {
	t.Parallel()
	s := serve(t, guardedApp(t)+
		guarded("order", annotations{"configuration-snippet": "allow 127.0.0.2; deny 127.0.0.2/31;"})+
		guarded("write", annotations{"denylist-source-range": "127.0.0.3",
			"configuration-snippet": "limit_except GET { allow 127.0.0.3; deny all; }"}))
	h.Equal(t, "order", s.statusesFrom("GET", "http://order.test/"), "200 200 403")
	h.Equal(t, "GET", s.statusesFrom("GET", "http://write.test/"), "200 200 403")
	h.Equal(t, "HEAD", s.statusesFrom("HEAD", "http://write.test/"), "200 200 403")
	h.Equal(t, "POST", s.statusesFrom("POST", "http://write.test/"), "403 403 200")
	s.from(1).Get("http://write.test/", "X-HTTP-Method-Override: DELETE").Want(403)
}

func TestBasicAuthTakesTheHashesThatNginxDoes(t *testing.T) {
	t.Parallel()
	s := serve(t, guardedApp(t)+passwordFile()+opaqueSecret("default", "map", passwordHashes)+
		guarded("file", annotations{"auth-type": "basic", "auth-secret": "users", "auth-realm": "Staff only"}, "/ app", "/admin app")+
		guarded("map", annotations{"auth-type": "basic", "auth-secret": "default/map", "auth-secret-type": "auth-map"}))
	for _, url := range []string{"http://file.test/", "http://map.test/"} {
		for user := range passwordHashes {
			s.get(url, "Authorization: "+basicHeader(user, "secreT")).Want(401)
			seen := s.get(url, "Authorization: "+basicHeader(user, "secret")).Want(200).Echo().Header
			h.Equal(t, "credentials", seen.Get("Authorization")+seen.Get("X-Auth-Principal"), "")
		}
		s.get(url, "Authorization: "+basicHeader("nobody", "secret")).Want(401)
	}
	h.Contains(t, "challenge", s.get("http://file.test/").Want(401).Header.Get("WWW-Authenticate"), `Basic realm="Staff only"`)
	// Both paths have the same guard, so neither is a way around the other's.
	s.get("http://file.test/ADMIN", "Authorization: "+basicHeader("sha", "secret")).Want(200)
}

func TestSatisfyAnyTakesAnAddressOrOneAuthentication(t *testing.T) {
	t.Parallel()
	auth := newAuthService(t)
	with := func(more annotations) annotations {
		more["auth-type"], more["auth-secret"] = "basic", "users"
		return more
	}
	s := serve(t, guardedApp(t)+passwordFile()+
		guarded("all", with(annotations{"allowlist-source-range": "127.0.0.2"}))+
		guarded("any", with(annotations{"satisfy": "any", "allowlist-source-range": "127.0.0.2"}))+
		guarded("denied", with(annotations{"satisfy": "any", "denylist-source-range": "127.0.0.2"}))+
		guarded("alone", annotations{"satisfy": "any", "allowlist-source-range": "127.0.0.2"})+
		guarded("three", with(annotations{"satisfy": "any", "allowlist-source-range": "127.0.0.2",
			"auth-url": auth.url, "auth-response-headers": "X-User"})))
	password := []string{"Authorization: " + basicHeader("apr1", "secret")}
	for host, want := range map[string][2]string{
		"all":    {"403 401 403", "403 200 403"},
		"any":    {"401 200 401", "200 200 200"},
		"denied": {"401 401 401", "200 200 200"},
		"alone":  {"403 200 403", "403 200 403"},
		"three":  {"401 200 401", "200 200 200"},
	} {
		url := "http://" + host + ".test/"
		h.Equal(t, host, [2]string{s.statusesFrom("GET", url), s.statusesFrom("GET", url, password...)}, want)
	}
	s.get("http://three.test/", "X-Answer: 200").Want(200)
	h.Contains(t, "challenge", s.get("http://three.test/", "X-Answer: 403").Want(401).Header.Get("WWW-Authenticate"), "Basic")
	h.Equal(t, "a forged header", s.from(2).Get("http://three.test/", "X-User: root").Echo().Header.Get("X-User"), "")
}

func TestTheGuardsOfAPolicyAndOfAnIngressBothHold(t *testing.T) {
	t.Parallel()
	policy := func(name, spec string) string {
		return fmt.Sprintf("---\napiVersion: cuttle.dev/v1alpha1\nkind: TrafficPolicy\nmetadata: {name: %s}\n"+
			"spec: {targetRefs: [{group: networking.k8s.io, kind: Ingress, name: %[1]s}], %s}\n", name, spec)
	}
	key := "apiKey: {keys: [{name: ci, keyRef: {name: key, key: key}}]}"
	s := serve(t, guardedApp(t)+passwordFile()+opaqueSecret("default", "key", map[string]string{"key": "sesame"})+
		guarded("lists", annotations{"denylist-source-range": "127.0.0.1"})+policy("lists", "overrides: {ipRules: {deny: [127.0.0.2]}}")+
		guarded("any", annotations{"satisfy": "any", "allowlist-source-range": "127.0.0.2", "auth-type": "basic", "auth-secret": "users"})+
		policy("any", "overrides: {authentication: {require: any}, "+key+"}"))
	h.Equal(t, "both lists", s.statusesFrom("GET", "http://lists.test/"), "403 403 200")
	h.Equal(t, "without the key", s.statusesFrom("GET", "http://any.test/"), "401 401 401")
	h.Equal(t, "with it", s.statusesFrom("GET", "http://any.test/", "X-API-Key: sesame"), "401 200 401")
}

func TestRateLimitsCountByIngressAndAddressBeforeAuthentication(t *testing.T) {
	t.Parallel()
	s := serve(t, guardedApp(t)+passwordFile()+
		guarded("minute", annotations{"limit-rpm": "1", "limit-allowlist": "127.0.0.3"}, "/a app", "/b app")+
		guarded("other", annotations{"limit-rpm": "1", "limit-burst-multiplier": "2", "limit-whitelist": "127.0.0.3",
			"auth-type": "basic", "auth-secret": "users"})+
		guarded("second", annotations{"limit-rps": "1", "limit-burst-multiplier": "1"}))
	for range 3 {
		h.Equal(t, "/a", s.statusesFrom("GET", "http://minute.test/a"), "200 200 200")
		s.from(1).Get("http://minute.test/b").Want(200)
		h.Equal(t, "another Ingress", s.statusesFrom("GET", "http://other.test/"), "401 401 401")
		for range 3 {
			s.from(3).Get("http://minute.test/b").Want(200)
		}
	}
	h.Equal(t, "past the burst", s.statusesFrom("GET", "http://minute.test/a"), "503 200 200")
	h.Equal(t, "before the password", s.statusesFrom("GET", "http://other.test/"), "503 503 401")
	for _, status := range []int{200, 503, 200} {
		h.Eventually(t, func() error { return h.HasStatus(status)(s.from(1).Try("GET", "http://second.test/", "")) })
	}
}

func TestConnectionLimitsCountRequestsInProgress(t *testing.T) {
	t.Parallel()
	release := make(chan struct{})
	app := h.Serve(t, "app", func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/slow" {
			h.Flush(w)
			select {
			case <-release:
			case <-r.Context().Done():
			}
		}
	})
	s := serve(t, h.ServiceYAML("app", app.Addr)+
		controllerConfigMap(map[string]string{"limit-conn-status-code": "429", "limit-req-status-code": "444",
			"limit-conn-zone-variable": "$binary_remote_addr"})+
		guarded("few", annotations{"limit-connections": "2", "limit-allowlist": "127.0.0.3"})+
		guarded("rate", annotations{"limit-rpm": "1", "limit-burst-multiplier": "0"}), withConfigMap)
	hold := func(n int) *http.Response { return s.from(n).Open("GET", "http://few.test/slow", nil) }
	first := hold(1)
	for _, n := range []int{1, 3, 3} {
		defer hold(n).Body.Close()
	}
	defer close(release)
	h.Equal(t, "two are open", s.statusesFrom("GET", "http://few.test/"), "429 200 200")
	first.Body.Close()
	h.Eventually(t, func() error { return h.HasStatus(200)(s.from(1).Try("GET", "http://few.test/", "")) })
	s.get("http://rate.test/").Want(200)
	s.get("http://rate.test/").Want(444)
}

func TestLimitRateHoldsAResponseBack(t *testing.T) {
	t.Parallel()
	body := strings.Repeat("0123456789abcdef", 1<<16)
	app := h.Serve(t, "app", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Length", fmt.Sprint(len(body)))
		fmt.Fprint(w, body)
	})
	s := serve(t, h.ServiceYAML("app", app.Addr)+
		guarded("paced", annotations{"limit-rate": "512", "proxy-buffering": "on"})+
		// At this rate either would take a quarter of an hour.
		guarded("after", annotations{"limit-rate": "1", "limit-rate-after": "1024", "proxy-buffering": "on"})+
		guarded("unbuffered", annotations{"limit-rate": "1"}))
	for _, host := range []string{"paced", "after", "unbuffered"} {
		start := time.Now()
		r := s.get("http://" + host + ".test/").Want(200)
		h.Equal(t, "the body is whole", r.Body == body, true)
		h.Equal(t, "its length", r.Header.Get("Content-Length"), fmt.Sprint(len(body)))
		// The first second's worth leaves at once.
		if took := time.Since(start); host == "paced" && took < 900*time.Millisecond {
			t.Errorf("1 MiB at 512 KiB/s took %v", took)
		}
	}
}

func TestAMistakeInAGuardClosesItsPathsAndSaysWhy(t *testing.T) {
	t.Parallel()
	basic := func(secret string) annotations { return annotations{"auth-type": "basic", "auth-secret": secret} }
	url := newAuthService(t).url
	cases := []struct {
		options annotations
		says    string
	}{
		{annotations{"allowlist-source-range": "127.0.0.1, 10.0.0.0/33"}, "item 2 is not an address"},
		{annotations{"whitelist-source-range": ","}, "a list of addresses"},
		{annotations{"allowlist-source-range": ""}, "allowlist-source-range]: it is empty"},
		{annotations{"whitelist-source-range": " "}, "whitelist-source-range]: it is empty"},
		{annotations{"denylist-source-range": ""}, "denylist-source-range]: it is empty"},
		{annotations{"auth-url": url + "?groups=$groups"}, "$groups is unknown"},
		{annotations{"auth-url": url, "auth-snippet": "proxy_set_header X-Role $role;"}, "$role is unknown"},
		{annotations{"auth-url": url, "auth-proxy-set-headers": "country"}, "$geoip2_country is unknown"},
		{annotations{"satisfy": "some"}, "one of all, any"},
		{annotations{"limit-rps": "ten"}, "limit-rps]: the value is not a whole number"},
		{annotations{"limit-connections": "5", "limit-allowlist": "office"}, "limit-allowlist]: item 1"},
		{basic("absent"), "default/absent"},
		{basic("other/users"), "other/users is in another namespace"},
		{basic("odd"), "line 1 has no hash of a known kind"},
		{annotations{"auth-type": "basic"}, "auth-secret is not set"},
		{annotations{"auth-secret": "users"}, "nothing without auth-type"},
		{annotations{"auth-type": "digest", "auth-secret": "users"}, "digest authentication is not supported"},
		{annotations{"auth-url": "auth.test/check"}, "it is not a URL"},
		{annotations{"auth-url": "http://$http_x_auth/check"}, "it is not a URL"},
		{annotations{"auth-url": "http://127.0.0.1$arg_x"}, "it is not a URL"},
		{annotations{"auth-url": "https://$host/oauth2/auth"}, "a path that it guards"},
		{annotations{"auth-signin": "/login"}, "nothing without auth-url"},
		{annotations{"auth-url": url, "auth-method": "FETCH"}, "auth-method]"},
		{annotations{"auth-url": url, "auth-snippet": "return 403;"}, "return is not supported"},
		{annotations{"auth-url": url, "auth-proxy-set-headers": "nowhere"}, "default/nowhere"},
		{annotations{"auth-url": url, "auth-cache-key": "$host", "auth-cache-duration": "200"}, "auth-cache-duration]"},
		{annotations{"auth-tls-secret": "default/no-ca"}, "default/no-ca"},
		{annotations{"auth-tls-verify-client": "on"}, "nothing without auth-tls-secret"},
		{annotations{"enable-modsecurity": "true"}, "ModSecurity"},
		{annotations{"enable-owasp-core-rules": "true"}, "enable-owasp-core-rules]"},
		{annotations{"modsecurity-snippet": "SecRuleEngine On"}, "modsecurity-snippet]"},
		{annotations{"modsecurity-transaction-id": "$request_id"}, "modsecurity-transaction-id]"},
	}
	yaml := guardedApp(t) + passwordFile() + opaqueSecret("other", "users", map[string]string{"auth": "a:{PLAIN}b"}) +
		opaqueSecret("default", "odd", map[string]string{"auth": "ada:hunter2"}) +
		configMap("default", "country", map[string]string{"X-Country": "$geoip2_country"}) +
		guarded("fine", annotations{"enable-modsecurity": "false", "whitelist-source-range": ""})
	for i, c := range cases {
		yaml += guarded(fmt.Sprint("case", i), c.options)
	}
	s := serve(t, yaml)
	statuses := s.CallInspect("GetStatus")
	for i, c := range cases {
		h.Equal(t, fmt.Sprint(c.options), s.get(fmt.Sprintf("http://case%d.test/", i)).Status, 500)
		h.Contains(t, "the status", statuses, c.says)
	}
	h.Equal(t, "the status quotes a Secret", strings.Contains(statuses, "hunter2"), false)
	s.get("http://fine.test/").Want(200)
}

func TestAGuardOfTheConfigMapThatCannotBeHonouredClosesEveryHost(t *testing.T) {
	t.Parallel()
	for key, value := range map[string]string{"enable-modsecurity": "true", "block-cidrs": "all of them"} {
		serve(t, guardedApp(t)+guarded("shop", nil)+controllerConfigMap(map[string]string{key: value}), withConfigMap).
			get("http://shop.test/").Want(500)
	}
}

func TestAGuardOnAHostThatIsPassedThroughIsReported(t *testing.T) {
	t.Parallel()
	s := serve(t, guardedApp(t)+guarded("shop", annotations{"ssl-passthrough": "true", "allowlist-source-range": "127.0.0.2"}),
		"ssl_passthrough: true")
	h.Contains(t, "the status", s.CallInspect("GetStatus"), "allowlist-source-range]: TLS to shop.test is passed through")
}
