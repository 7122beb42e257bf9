package ingress

// The configuration that ingress-nginx gives nginx for a host, less what needs its Lua.

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

const defaultBackend = "default-backend"

const nginxDefaults = `
  port_in_redirect off;
  server_names_hash_max_size 4096;
  uninitialized_variable_warn off;
  error_log stderr crit;
  proxy_http_version 1.1;
`

func nginxUpstream(name, addr string) string {
	return fmt.Sprintf("upstream %s { server %s; keepalive 4; }\n", name, addr)
}

type nginxLocation struct {
	randomPath
	ingress  *randomIngress
	rewrites bool
}

func newLocation(path randomPath, ingress *randomIngress) nginxLocation {
	target := ingress.annotations["rewrite-target"]
	return nginxLocation{path, ingress, target != "" && target != path.path}
}

func (l nginxLocation) asksForRegex() bool {
	return l.rewrites || l.ingress.annotations["use-regex"] == "true"
}

// nginxLocations returns those of a host, in the order in which regular expressions are tried.
func nginxLocations(host *randomHost) (locations []nginxLocation) {
	var written []nginxLocation
	for _, ingress := range host.ingresses {
		for _, path := range ingress.paths {
			written = append(written, newLocation(path, ingress))
		}
	}
	has := func(path string, exact bool) bool {
		return slices.ContainsFunc(written, func(l nginxLocation) bool { return l.path == path && l.exact == exact })
	}
	if !has("/", false) {
		written = append(written, newLocation(randomPath{path: "/", service: defaultBackend}, host.ingresses[0]))
	}
	for _, l := range written {
		// A prefix matches whole segments, which takes two locations.
		if !l.exact && l.path != "/" && !l.asksForRegex() {
			if !has(l.path, true) {
				locations = append(locations, newLocation(randomPath{l.path, true, l.service}, l.ingress))
			}
			l.path = strings.TrimSuffix(l.path, "/") + "/"
		}
		locations = append(locations, l)
	}
	slices.SortStableFunc(locations, func(a, b nginxLocation) int {
		return cmp.Or(len(b.path)-len(a.path), strings.Compare(b.path, a.path))
	})
	return locations
}

func nginxServer(host *randomHost, addr string) string {
	var out strings.Builder
	line := func(format string, args ...any) { fmt.Fprintf(&out, format+"\n", args...) }
	line("server { listen %s; server_name %s;", addr, host.name)
	line("  %s", host.oldestWith("server-snippet"))
	if root := host.oldestWith("app-root"); root != "" {
		line("  if ($uri = /) { return 302 $scheme://$http_host%s; }", root)
	}
	for _, l := range nginxLocations(host) {
		a := l.ingress.annotations
		switch {
		case host.regexMode:
			line(`  location ~* "^%s" {`, l.path)
		case l.exact:
			line(`  location = "%s" {`, l.path)
		default:
			line(`  location "%s" {`, l.path)
		}
		line(`    proxy_set_header Host $http_host; proxy_set_header Connection ""; proxy_redirect off; %s`, a["configuration-snippet"])
		if url := a["temporal-redirect"]; url != "" {
			line("    return 302 %s;", url)
		} else if url := a["permanent-redirect"]; url != "" {
			line("    return %s %s;", cmp.Or(a["permanent-redirect-code"], "301"), url)
		}
		if l.rewrites {
			line(`    rewrite "(?i)%s" %s break;`, l.path, a["rewrite-target"])
		}
		line("    proxy_pass http://%s; }", l.service)
	}
	line("}")
	return out.String()
}
