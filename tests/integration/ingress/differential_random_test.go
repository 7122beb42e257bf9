package ingress

// Random hosts and requests. They draw on a few words, so that paths often match, and often nearly.

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	h "cuttle.dev/tests/harness"
)

var (
	randomServices = []string{"red", "green", "blue"}
	pathWords      = []string{"a", "b", "ab", "api", "v1", "a.b"}
	oddSegments    = []string{"A", "API", "aXb", "%61", "%41b", "a%20b", "a+b", "a%2Bb", "a%2Fb", "a%3Fb", "a%25b", "a%252F",
		"%C3%A9", "a&b", "a;b", "a%26b", "a=b", "12", "", "x.php"}
)

const regexLocation = "~* ^/v1/.*b$"

type chance struct{ *rand.Rand }

func (c chance) oneIn(n int) bool            { return c.IntN(n) == 0 }
func (c chance) pick(items ...string) string { return items[c.IntN(len(items))] }

type randomPath struct {
	path    string
	exact   bool
	service string
}

type randomIngress struct {
	annotations annotations
	paths       []randomPath
}

type randomHost struct {
	name string
	// The oldest is first.
	ingresses []*randomIngress
	regexMode bool
}

func (host *randomHost) oldestWith(annotation string) string {
	for _, ingress := range host.ingresses {
		if value := ingress.annotations[annotation]; value != "" {
			return value
		}
	}
	return ""
}

// mayRefuse says whether a snippet of the host could be there to keep somebody out.
func (host *randomHost) mayRefuse() bool {
	return slices.ContainsFunc(host.ingresses, func(ingress *randomIngress) bool {
		snippets := ingress.annotations["configuration-snippet"] + ingress.annotations["server-snippet"]
		return strings.Contains(snippets, "return") || strings.Contains(snippets, "deny")
	})
}

func (host *randomHost) hasExactLocation(path string) bool {
	return !host.regexMode && slices.ContainsFunc(nginxLocations(host), func(l nginxLocation) bool {
		return l.exact && l.path == path
	})
}

func (host *randomHost) yaml() (yaml string) {
	for i, ingress := range host.ingresses {
		var paths []string
		for _, p := range ingress.paths {
			paths = append(paths, map[bool]string{true: "="}[p.exact]+p.path+" "+p.service)
		}
		yaml += h.Ingress{Name: fmt.Sprint(host.name, i), Host: host.name, Paths: paths, Annotations: ingress.annotations, Created: i}.YAML()
	}
	return yaml
}

func (c chance) host(name string) *randomHost {
	for {
		host := &randomHost{name: name}
		for range 1 + c.IntN(3) {
			host.ingresses = append(host.ingresses, c.ingress())
		}
		locations := nginxLocations(host)
		host.regexMode = slices.ContainsFunc(locations, func(l nginxLocation) bool { return l.asksForRegex() && l.service != defaultBackend })
		// nginx refuses two equal locations, and the order of two equal expressions is not defined.
		owners, clash := map[string]nginxLocation{}, false
		for _, l := range locations {
			key := fmt.Sprint(l.path, l.exact && !host.regexMode)
			other, taken := owners[key]
			clash = clash || taken && (!host.regexMode || other.ingress != l.ingress || other.service != l.service)
			owners[key] = l
		}
		if !clash {
			return host
		}
	}
}

func (c chance) ingress() *randomIngress {
	a := annotations{}
	groups := false
	switch c.IntN(12) {
	case 0:
		a["use-regex"], groups = "true", true
	case 1, 2:
		a["rewrite-target"], groups = c.pick("/$2", "/$1", "/new/$1", "/new$1?from=$2", "/$2?", "https://other.test/$1"), true
	case 3:
		a["rewrite-target"] = c.pick("/", "/new", "/a")
	case 4:
		a["permanent-redirect"] = c.pick("https://other.test", "https://other.test/new")
		if c.oneIn(2) {
			a["permanent-redirect-code"] = "308"
		}
	case 5:
		a[c.pick("temporal-redirect", "permanent-redirect")] = "https://other.test$request_uri"
	}
	if c.oneIn(12) {
		a["app-root"] = c.pick("/app", "/a/b")
	}
	if c.oneIn(2) {
		a["configuration-snippet"] = c.snippet(true)
	}
	if c.oneIn(6) {
		a["server-snippet"] = c.snippet(false)
	}
	ingress := &randomIngress{annotations: a}
	for range 1 + c.IntN(3) {
		path := randomPath{path: c.plainPath(), exact: c.oneIn(4), service: c.pick(randomServices...)}
		if groups && path.path == "/" {
			path.path = c.pick("/(.*)", "/()(.*)")
		} else if groups && !c.oneIn(4) {
			path.exact = false
			path.path = strings.TrimSuffix(path.path, "/") + c.pick("(/|$)(.*)", "/(.*)", "/([^/]+)/?(.*)", `/(\d+)$`, "/(a|b)(.*)", "/?(.*)")
		}
		ingress.paths = append(ingress.paths, path)
	}
	return ingress
}

func (c chance) plainPath() string {
	if c.oneIn(6) {
		return "/"
	}
	path := "/" + c.pick(pathWords...)
	if c.oneIn(3) {
		path += "/" + c.pick(pathWords...)
	}
	return path + c.pick("", "", "", "/")
}

func (c chance) snippet(inLocation bool) string {
	statements := []string{fmt.Sprintf(`set $v "%s";`, c.pick("", "0", "v", "$arg_x", "$uri"))}
	// ingress-nginx would send two headers of one name, which nothing relies on.
	sent := false
	for range 1 + c.IntN(3) {
		switch kind := c.IntN(8); {
		case kind < 2:
			statements = append(statements, c.rewrite())
		case kind < 5:
			statements = append(statements, fmt.Sprintf("if (%s) { %s }", c.condition(), c.action(inLocation)))
		case kind == 5:
			statements = append(statements, c.addHeader())
		case inLocation && !sent:
			sent = true
			statements = append(statements, fmt.Sprintf(`proxy_set_header X-Sent "%s";`, c.text()), c.pick("", "proxy_hide_header X-Inner;"))
		case !inLocation && kind == 6 && !sent:
			sent = true
			statements = append(statements, fmt.Sprintf(`location %s { %s }`, c.pick("= /v1/12", "/12/", `~ \.php$`, regexLocation, "^~ /12"),
				c.pick("deny all;", `return 200 "text:$uri";`, "return 301 /a$is_args$args;")))
		}
	}
	return strings.Join(statements, " ")
}

func (c chance) text() string {
	return c.pick("fixed", "$v", "<$uri>", "$request_uri", "$args", "${arg_x}.$cookie_c", "$host $scheme", "$request_method$is_args", "$http_x_mode")
}

func (c chance) addHeader() string {
	return fmt.Sprintf(`add_header X-Added "%s"%s;`, c.text(), c.pick("", " always"))
}

func (c chance) condition() string {
	return c.pick("$v", "$arg_x", "$arg_x = 1", `$http_x_mode != ""`, "$request_method = POST", `$uri ~ "^/(a|api)(/.*)?$"`,
		`$request_uri ~* "/(ab|v1)"`, `$args !~ x=`, `$cookie_c = "yes"`, `$uri !~* ^/a`)
}

func (c chance) action(inLocation bool) string {
	switch c.IntN(8) {
	case 0:
		return c.pick("return 403;", "return 404;", "return 204;")
	case 1:
		return fmt.Sprintf(`return %s "text:%s";`, c.pick("200", "403"), c.text())
	case 2:
		return c.pick("return 301 /b$uri;", "return 302 https://other.test$request_uri;", "return https://other.test/;")
	case 3:
		return c.pick(`set $v "${v}w";`, `set $v "$1";`, `set $args "y=2";`)
	case 4:
		return "break;"
	case 5:
		if inLocation {
			return c.addHeader()
		}
	}
	return c.rewrite()
}

func (c chance) rewrite() string {
	from, to := c.pick(pathWords...), c.pick(pathWords...)
	return fmt.Sprintf(`rewrite "%s" %s %s;`,
		c.pick("^/"+from+"/(.*)$", "^/"+from+"/?([^/]*)", "(?i)/"+from+"/(.+)", `^/(.*)\.php$`, "^/("+from+")$"),
		c.pick("/"+to+"/$1", "/$1", "/"+to, "/"+to+"?p=$1", "/"+to+"/$1?", "https://other.test/$1", "$scheme://$host/"+to+"?p=$1"),
		c.pick("", "last", "break", "break", "redirect", "permanent"))
}

type randomRequest struct {
	method, path, query string
	headers             []string
}

func (r randomRequest) target() string { return r.path + r.query }

// withDotSegments sometimes gives a longer spelling of the same path.
func (r randomRequest) withDotSegments(c chance) randomRequest {
	if c.oneIn(8) {
		r.path = c.pick("/.", "/a/..", "/api/%2e%2E", "/v1/./b/../..") + r.path
	}
	return r
}

func (c chance) request(host *randomHost) randomRequest {
	r := randomRequest{method: c.pick("GET", "GET", "GET", "POST"), query: c.pick("", "", "", "?x=1", "?x=0&y=a%20b", "?X=a+b&x=2", "?y")}
	if !c.oneIn(4) {
		paths := host.ingresses[c.IntN(len(host.ingresses))].paths
		literal, _, _ := strings.Cut(paths[c.IntN(len(paths))].path, "(")
		r.path = strings.TrimRight(literal, "/?")
	}
	if c.oneIn(12) {
		r.path = strings.ToUpper(r.path)
	}
	for range c.IntN(3) {
		r.path += "/" + c.pick(c.pick(pathWords...), c.pick(oddSegments...))
	}
	if r.path == "" || c.oneIn(6) {
		r.path += "/"
	}
	if c.oneIn(3) {
		r.headers = append(r.headers, c.pick("X-Mode: test", "Cookie: b=1; c=yes", "Cookie: c=no"))
	}
	return r
}
