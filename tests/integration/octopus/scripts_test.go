package octopus

import (
	"fmt"
	"testing"

	h "cuttle.dev/tests/harness"
)

func TestScriptsKeepRepeatedHeadersSeeTheBodyAndCannotDodgeAuth(t *testing.T) {
	s := newSite(t).start(`
plugins:
- name: edit
  plugin_type: script
  config:
    timeout_ms: 1000
    code: |
      headers["x-seen"] = method;
      headers.remove("x-secret");
      if uri == "/open/detour" { uri = "/closed"; }
      if method == "POST" { body = body.to_upper(); }
      uri != "/open/stop"
routes: [{path: "/open/*", upstream: app}, {path: /closed, upstream: other, auth_provider: keys}]`)
	echo := s.send("POST", "/open/a", "text", "X-Twice: 1", "X-Twice: 2", "X-Secret: s").Echo()
	wantHeaders(t, echo.Header, "X-Seen: POST", "X-Twice: 1|2", "X-Secret: ")
	h.Equal(t, "body", echo.Body, "TEXT")
	s.expect(200, "/open/stop")
	s.expect(401, "/open/detour")
	s.expect("other", "/open/detour", reader)
}

func TestPluginsRunByPriorityAndFollowTheirFiles(t *testing.T) {
	s := newSite(t)
	s.start(fmt.Sprintf(`
plugins:
- {name: last, plugin_type: script, config: {timeout_ms: 1000, code: 'headers["x-order"] += "b";'}}
- {name: first, plugin_type: script, priority: 9, config: {timeout_ms: 1000, code: 'headers["x-order"] = "a";'}}
- {name: "off", plugin_type: script, enabled: false, config: {code: 'throw "never"'}}
- {name: lenient, plugin_type: script, config: {code: 'throw "passed over"', continue_on_error: true}}
- {name: status, plugin_type: script, config: {timeout_ms: 1000, path: %s, on_request: false, on_response: true}}
- {name: request_id, plugin_type: filter, config: {header: X-Id}}
routes: [{path: /a, upstream: app}]`, s.write("status.rhai", "")))
	header := s.get("/a").Echo().Header
	wantHeaders(t, header, "X-Order: ab")
	h.Equal(t, "length of X-Id", len(header.Get("X-Id")), 36)

	s.write("status.rhai", "status = 202;")
	h.Await(t, h.HasStatus(202), s.url+"/a")
	s.write("status.rhai", "status = ;")
	s.AwaitOutput("the last good config stays in force")
	h.Contains(t, "the log", s.Output(), "config.yaml:7: plugins[4]: ")
	s.get("/a").Want(202)
}

func TestPluginsAndScriptsOfResourcesTakeEffect(t *testing.T) {
	const script = "---\n{apiVersion: v1, kind: ConfigMap, metadata: {name: script}, data: {main.rhai: 'headers[\"x-script\"] = \"ran\";'}}\n"
	s := newSite(t).start(`plugins: [{name: tag, plugin_type: script, global: false, config: {timeout_ms: 1000, code: 'headers["x-plugin"] = "ran";'}}]`,
		script, route("plain", "path: /plain, upstream: app"),
		route("own", "path: /own, upstream: app, plugins: [tag], scriptRef: script"),
		route("governed", "path: /governed, upstream: app"),
		object("OctopusPolicy", "p", "targetRef: {group: gateway.octopus.io, kind: OctopusRoute, name: governed}, plugins: [tag], scriptRef: script"),
		route("unknown", "path: /unknown, upstream: app, plugins: [nonesuch]"), route("idle", "path: /idle, upstream: app, plugins: [jwt-auth]"))
	wantHeaders(t, s.get("/plain").Echo().Header, "X-Plugin: ", "X-Script: ")
	wantHeaders(t, s.get("/own").Echo().Header, "X-Plugin: ran", "X-Script: ran")
	wantHeaders(t, s.get("/governed").Echo().Header, "X-Plugin: ran", "X-Script: ran")
	s.expect(500, "/unknown")
	s.expect(500, "/idle")
}
