package ingress

import (
	"fmt"
	"io"
	"net/http"
	"strconv"
	"sync"
	"testing"

	h "cuttle.dev/tests/harness"
)

// An authService answers with the status in the request's X-Answer, or else 401. It copies
// X-Answer-Cookie and X-Answer-Cache to Set-Cookie and Cache-Control.
type authService struct {
	*h.Backend
	url string

	mutex sync.Mutex
	asked []h.Echo
}

func newAuthService(t *testing.T) *authService {
	a := &authService{}
	a.Backend = h.Serve(t, "auth", func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		a.mutex.Lock()
		a.asked = append(a.asked, h.Echo{Method: r.Method, URI: r.RequestURI, Host: r.Host, Header: r.Header, Body: string(body)})
		a.mutex.Unlock()
		for from, to := range map[string]string{"X-Answer-Cookie": "Set-Cookie", "X-Answer-Cache": "Cache-Control"} {
			w.Header()[to] = r.Header.Values(from)
		}
		w.Header().Set("X-User", "ada")
		w.Header().Set("X-Internal", "private")
		w.Header().Set("WWW-Authenticate", "Bearer")
		status, err := strconv.Atoi(r.Header.Get("X-Answer"))
		if err != nil {
			status = 401
		}
		w.WriteHeader(status)
		fmt.Fprint(w, "private")
	})
	a.url = "http://" + a.Addr + "/check"
	return a
}

func (a *authService) count() int {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	return len(a.asked)
}

func (a *authService) last() h.Echo {
	a.mutex.Lock()
	defer a.mutex.Unlock()
	return a.asked[len(a.asked)-1]
}

func wantHeaders(t *testing.T, got http.Header, want map[string]string) {
	t.Helper()
	for name, value := range want {
		h.Equal(t, name, fmt.Sprint(got.Values(name)), "["+value+"]")
	}
}

func TestTheAuthServiceIsAskedAsByIngressNginx(t *testing.T) {
	t.Parallel()
	auth := newAuthService(t)
	s := serve(t, guardedApp(t)+configMap("default", "extra", map[string]string{"X-Tenant": "$namespace/$ingress_name"})+
		guarded("shop", annotations{"auth-url": auth.url, "auth-response-headers": "X-User, X-Role",
			"auth-keepalive": "8", "auth-keepalive-requests": "100", "auth-keepalive-timeout": "30"})+
		guarded("shaped", annotations{"auth-url": auth.url + "$uri?host=$host", "auth-method": "POST",
			"auth-request-redirect": "/after", "auth-proxy-set-headers": "default/extra",
			"auth-snippet": `proxy_set_header X-Path $uri; proxy_set_header Cookie ""; proxy_pass_request_body off;`}))

	seen := s.from(2).Send("PUT", "http://shop.test/a?b=c", "body", "X-Answer: 204", "Cookie: id=1", "X-Any: thing",
		"X-User: root", "X-Role: admin", "X-Real-IP: 10.0.0.1", "X-Original-URL: /open").Want(200).Echo()
	h.Equal(t, "the body", seen.Body, "body")
	wantHeaders(t, seen.Header, map[string]string{"X-User": "ada", "X-Role": "", "X-Internal": "", "Cookie": "id=1", "X-Auth-Principal": ""})
	asked := auth.last()
	h.Equal(t, "the question", fmt.Sprint(asked.Method, " ", asked.Host, asked.URI, asked.Body), "GET "+auth.Addr+"/check")
	wantHeaders(t, asked.Header, map[string]string{"Cookie": "id=1", "X-Any": "thing", "X-Original-URL": "http://shop.test/a?b=c",
		"X-Original-Method": "PUT", "X-Auth-Request-Redirect": "/a?b=c", "X-Sent-From": "nginx-ingress-controller",
		"X-Real-IP": "127.0.0.2", "X-Forwarded-For": "127.0.0.2", "X-Request-ID": seen.Header.Get("X-Request-ID")})

	for answer, status := range map[string]int{"401": 401, "403": 403, "302": 500, "404": 500, "503": 500} {
		r := s.get("http://shop.test/", "X-Answer: "+answer).Want(status)
		h.Equal(t, "the service's own answer shows", r.Body == "private" || r.Header.Get("X-Internal") != "", false)
		h.Equal(t, "a challenge", r.Header.Get("WWW-Authenticate") == "Bearer", status == 401)
	}

	s.get("http://shaped.test/a%0D%0Ab%20c", "X-Answer: 200", "Cookie: id=1").Want(200)
	asked = auth.last()
	h.Equal(t, "the question", asked.Method+" "+asked.URI, "POST /check/a%0D%0Ab%20c?host=shaped.test")
	wantHeaders(t, asked.Header, map[string]string{"X-Tenant": "default/shaped", "X-Path": "/a%0D%0Ab c", "Cookie": "",
		"X-Auth-Request-Redirect": "/after"})

	auth.Kill()
	s.get("http://shop.test/", "X-Answer: 200").Want(500)
}

func TestSignInAndTheAuthServicesCookies(t *testing.T) {
	t.Parallel()
	auth := newAuthService(t)
	s := serve(t, guardedApp(t)+
		guarded("a", annotations{"auth-url": auth.url, "auth-signin": "https://$host/start"})+
		guarded("b", annotations{"auth-url": auth.url, "auth-signin": "https://login.test/?app=b", "auth-signin-redirect-param": "next"})+
		guarded("c", annotations{"auth-url": auth.url, "auth-signin": "https://login.test/?rd=$escaped_request_uri", "auth-always-set-cookie": "true"}))
	for host, location := range map[string]string{
		"a": "https://a.test/start?rd=http://a.test%2Fx%3Fy%3Dz",
		"b": "https://login.test/?app=b&next=http://b.test%2Fx%3Fy%3Dz",
		"c": "https://login.test/?rd=%2Fx%3Fy%3Dz",
	} {
		url := "http://" + host + ".test/x?y=z"
		r := s.client(url).Send("POST", url, "", "X-Answer-Cookie: csrf=1").Want(302)
		wantHeaders(t, r.Header, map[string]string{"Location": location, "Set-Cookie": "csrf=1"})
	}
	cookie := func(host string, answer int) string {
		return s.get("http://"+host+".test/", "X-Answer: "+fmt.Sprint(answer), "X-Answer-Cookie: id=2").Want(answer).Header.Get("Set-Cookie")
	}
	h.Equal(t, "cookies", [3]string{cookie("a", 200), cookie("a", 403), cookie("c", 403)}, [3]string{"id=2", "", "id=2"})
}

func TestASnippetReadsTheAuthServicesAnswer(t *testing.T) {
	t.Parallel()
	auth := newAuthService(t)
	s := serve(t, guardedApp(t)+passwordFile()+guarded("shop", annotations{"auth-url": auth.url, "auth-type": "basic", "auth-secret": "users",
		"configuration-snippet": `auth_request_set $user $upstream_http_x_user; auth_request_set $said $upstream_status;
			proxy_set_header X-Who "$user $said $remote_user";`}))
	seen := s.get("http://shop.test/", "X-Answer: 202", "Authorization: "+basicHeader("sha", "secret")).Want(200).Echo()
	wantHeaders(t, seen.Header, map[string]string{"X-Who": "ada 202 sha", "Authorization": ""})
	h.Equal(t, "the service gets the password", auth.last().Header.Get("Authorization"), basicHeader("sha", "secret"))
}

func TestAuthAnswersAreCachedByKeyStatusAndPath(t *testing.T) {
	t.Parallel()
	auth := newAuthService(t)
	s := serve(t, guardedApp(t)+
		guarded("usual", annotations{"auth-url": auth.url, "auth-cache-key": "$remote_user", "auth-response-headers": "X-User"}, "/a app", "/b app")+
		guarded("chosen", annotations{"auth-url": auth.url, "auth-cache-key": "$http_authorization", "auth-cache-duration": "403 1h 30m, 200 1ms"})+
		guarded("unknown", annotations{"auth-url": auth.url, "auth-cache-key": "$session"}))
	// Whether a first answer stands after the service has changed its mind.
	cached := func(url, user string, answer int, more ...string) bool {
		s.get(url, append(more, "Authorization: "+user, "X-Answer: "+fmt.Sprint(answer))...).Want(answer)
		return s.get(url, "Authorization: "+user, "X-Answer: 503").Status == answer
	}
	h.Equal(t, "200", cached("http://usual.test/a", "ada", 200), true)
	h.Equal(t, "its headers", s.get("http://usual.test/a/x", "Authorization: ada").Echo().Header.Get("X-User"), "ada")
	h.Equal(t, "401, of another user", cached("http://usual.test/a", "bob", 401), true)
	h.Equal(t, "403, on another path", cached("http://usual.test/b", "ada", 403), false)
	h.Equal(t, "with a cookie", cached("http://usual.test/a", "eve", 200, "X-Answer-Cookie: id=1"), false)
	h.Equal(t, "no-store", cached("http://usual.test/a", "eve", 200, "X-Answer-Cache: no-store"), false)
	h.Equal(t, "a chosen status", cached("http://chosen.test/", "ada", 403), true)
	h.Equal(t, "another", cached("http://chosen.test/", "bob", 401), false)
	h.Equal(t, "a key that may be empty", cached("http://unknown.test/", "ada", 200), false)
	s.get("http://chosen.test/", "X-Answer: 200").Want(200)
	h.Eventually(t, func() error { return h.HasStatus(401)(s.get("http://chosen.test/"), nil) })
}

func TestAnAuthURLOnTheOwnHostGoesToTheServiceOfThatPath(t *testing.T) {
	t.Parallel()
	auth := newAuthService(t)
	yaml := guardedApp(t) + fmt.Sprintf("---\napiVersion: v1\nkind: Service\nmetadata: {name: login}\n"+
		"spec: {clusterIP: %s, clusterIPs: [%[1]s], ports: [{port: %d}]}\n", h.HostOf(auth.Addr), h.PortOf(auth.Addr))
	pair := func(name, host, url string, login annotations) string {
		return h.Ingress{Name: name, Host: host, Paths: []string{"/ app"}, Annotations: annotations{"auth-url": url}}.YAML() +
			h.Ingress{Name: name + "-login", Host: host, Annotations: login,
				Paths: []string{fmt.Sprint("/oauth2 login:", h.PortOf(auth.Addr))}}.YAML()
	}
	s := serve(t, yaml+pair("a", "shop.test", "https://$host/oauth2/auth", annotations{"proxy-buffer-size": "8k"})+
		pair("b", "*.wild.test", "$scheme://$http_host/oauth2/auth?for=$host", nil)+
		pair("c", "named.test", "https://named.test/oauth2/auth", annotations{"use-regex": "true"})+
		// Going straight to that Service would pass over its own guard.
		pair("d", "*.guarded.test", "https://$host/oauth2/auth", annotations{"allowlist-source-range": "192.0.2.1"}))
	for host, target := range map[string]string{"shop.test": "/oauth2/auth", "a.wild.test": "/oauth2/auth?for=a.wild.test", "named.test": "/oauth2/auth"} {
		s.get("http://" + host + "/").Want(401)
		s.get("http://"+host+"/", "X-Answer: 200", "Host: "+host+":1").Want(200)
		h.Equal(t, "the target", auth.last().URI, target)
		h.Equal(t, "the host", auth.last().Header.Get("X-Forwarded-Host"), host+":1")
	}
	before := auth.count()
	s.get("http://a.guarded.test/", "X-Answer: 200").Want(500)
	h.Equal(t, "questions", auth.count(), before)
}

func TestGlobalAuthHoldsUnlessAnIngressIsExempt(t *testing.T) {
	t.Parallel()
	global, own := newAuthService(t), newAuthService(t)
	keys := map[string]string{"global-auth-url": global.url, "global-auth-method": "POST",
		"global-auth-signin": "https://login.test/", "global-auth-signin-redirect-param": "next",
		"global-auth-response-headers": "X-User", "global-auth-request-redirect": "/after",
		"global-auth-snippet": "proxy_set_header X-From global;", "global-auth-always-set-cookie": "true",
		"global-auth-cache-key": "$http_cookie", "global-auth-cache-duration": "202 1m"}
	yaml := guardedApp(t) + guarded("shop", nil, "/ app", "/.well-known/acme-challenge/x app", "/health app") +
		guarded("exempt", annotations{"enable-global-auth": "false"}) + guarded("own", annotations{"auth-url": own.url})
	s := serve(t, yaml+controllerConfigMap(keys), withConfigMap)
	h.Equal(t, "sign-in", s.get("http://shop.test/").Want(302).Header.Get("Location"), "https://login.test/?next=http://shop.test%2F")
	h.Equal(t, "method", global.last().Method, "POST")
	wantHeaders(t, global.last().Header, map[string]string{"X-From": "global", "X-Auth-Request-Redirect": "/after"})
	h.Equal(t, "cookie", s.get("http://shop.test/", "X-Answer: 403", "X-Answer-Cookie: a=b").Want(403).Header.Get("Set-Cookie"), "a=b")
	s.get("http://shop.test/", "X-Answer: 202", "Cookie: id=1").Want(200)
	wantHeaders(t, s.get("http://shop.test/", "Cookie: id=1").Want(200).Echo().Header, map[string]string{"X-User": "ada", "Cookie": "id=1"})

	before := global.count()
	s.get("http://shop.test/.well-known/acme-challenge/x").Want(200)
	s.get("http://exempt.test/").Want(200)
	s.get("http://own.test/").Want(401)
	h.Equal(t, "questions", [2]int{global.count(), own.count()}, [2]int{before, 1})

	keys["no-auth-locations"] = "/metrics, /health"
	s = serve(t, yaml+controllerConfigMap(keys), withConfigMap)
	s.get("http://shop.test/health").Want(200)
	s.get("http://shop.test/.well-known/acme-challenge/x").Want(302)
}
