package ingress

import (
	"fmt"
	"strings"
	"testing"

	h "cuttle.dev/tests/harness"
)

func TestNoCanaryHeaderLeadsPastASnippetsLocation(t *testing.T) {
	t.Parallel()
	const block = `location ~ \.env$ { deny all; }`
	yaml := echoServices(t, "app", "next")
	hosts := map[string]annotations{
		"nested": {"configuration-snippet": block},
		"regex":  {"configuration-snippet": block, "use-regex": "true"},
		"server": {"server-snippet": "location /a/ { deny all; }"},
	}
	for name, options := range hosts {
		yaml += guarded(name, options) + h.Ingress{Name: name + "-next", Host: name + ".test", Paths: []string{"/ next"},
			Annotations: annotations{"canary": "true", "canary-by-header": "X-Next"}}.YAML()
	}
	s := serve(t, yaml)
	for name := range hosts {
		h.Equal(t, name, answerOf(h.Dial(t, s.HTTP).Get("/a", "Host: "+name+".test", "X-Next: always")), "next")
		s.get("http://"+name+".test/a/.env", "X-Next: always").Want(403)
	}
}

func TestTokensInAnnotationsAreShownNowhere(t *testing.T) {
	t.Parallel()
	yaml := guardedApp(t)
	for i, options := range []annotations{
		{"auth-url": newAuthService(t).url + "?token=hunter2", "auth-signin": "/login?client_secret=hunter2",
			"auth-snippet": "proxy_set_header X-Token hunter2;"},
		{"auth-url": "http://ada:hunter2@127.0.0.1/check"},
		{"mirror-target": "http://ada:hunter2@127.0.0.1/copy"},
		{"rewrite-target": "/v1?key=hunter2"},
		{"configuration-snippet": `rewrite ^ $uri?key=hunter2? break; if ($http_x != hunter2) { return 403 hunter2; }
			proxy_set_header X-Token hunter2; set $args key=hunter2;`},
		{"configuration-snippet": `if ($http_x !~ "hunter2(") { return 403; } lua_thing hunter2;`},
	} {
		yaml += guarded(fmt.Sprint("case", i), options)
	}
	s := serve(t, yaml)
	for _, method := range []string{"GetSnapshot", "GetStatus", "ListRoutes", "ListChanges"} {
		for line := range strings.Lines(s.CallInspect(method)) {
			if strings.Contains(line, "hunter2") {
				t.Errorf("%s has %s", method, line)
			}
		}
	}
}

func TestAGuardOfASecondServerSnippetIsReported(t *testing.T) {
	t.Parallel()
	s := serve(t, guardedApp(t)+guarded("shop", annotations{"server-snippet": "add_header X-A b;"})+
		h.Ingress{Name: "late", Host: "shop.test", Paths: []string{"/late app"}, Created: 1,
			Annotations: annotations{"server-snippet": "deny all;"}}.YAML())
	h.Contains(t, "the status", s.CallInspect("GetStatus"), "server-snippet]: Ingress default/shop sets it for the whole host")
}
