package migrate

import (
	"fmt"
	"io"
	"os/exec"
	"strings"
	"testing"

	h "cuttle.dev/tests/harness"
)

// logged is a line in ingress-nginx's default format. A status above zero is a backend's, and one
// below zero nginx's own.
func logged(target string, status int, upstream string) string {
	backend := fmt.Sprintf("10.1.0.4:80, 10.1.0.5:80 0, 612 0.001, 0.004 502, %d", status)
	if status < 0 {
		backend, status = "- - - -", -status
	}
	return fmt.Sprintf(`203.0.113.7 - ada lovelace [01/Jan/2026:10:00:00 +0000] "GET %s HTTP/1.1" %d 612 "-" "curl \x22quoted\x22" 81 0.005 [%s] [] %s 0a1b2c`+"\n",
		target, status, upstream, backend)
}

func replay(t *testing.T, yaml, log string, args ...string) report {
	t.Helper()
	return check(t, yaml, append(args, "--replay", h.WriteFile(t, t.TempDir(), "access.log", log))...)
}

func counts(r report) string {
	return fmt.Sprintf("%d same, %d different, %d unsure, %d passed over", r.Replay.Same, r.Replay.Different, r.Replay.Unsure, r.Replay.PassedOver)
}

var shop = ofNginx(h.Ingress{Name: "shop/web", Host: "shop.test", Secret: "tls", Paths: []string{"/ web:http", "/api api", "/docs/ docs"}}.YAML()) +
	ingress("shop/moved", "shop.test", annotations{"permanent-redirect": "https://example.com/"}, "/old web:http") +
	ingress("shop/admin", "shop.test", annotations{"whitelist-source-range": "10.0.0.0/8"}, "/admin admin") +
	ingress("shop/legacy", "legacy.test", annotations{"server-snippet": "rewrite ^/v1/(.*) /v2/$1 last;"}, "/v1 one", "/v2 two")

var unchanged = logged("/", 200, "shop-web-http") + logged("/api/items?id=1", 404, "shop-api-80") +
	logged("/api", -308, "shop-api-80") + logged("/api", -503, "shop-api-80") +
	logged("/docs", -301, "shop-docs-80") + logged("/old/page", -301, "shop-web-http") +
	logged("/admin", -403, "shop-admin-80") + logged("/v1/a", 200, "shop-two-80") +
	logged("/.env", 404, "upstream-default-backend")

func TestReplayAgreesWithAnUnchangedEstate(t *testing.T) {
	t.Parallel()
	r := replay(t, shop, unchanged)
	h.Equal(t, "the groups", r.Replay.Groups, []group{})
	h.Equal(t, "the counts", counts(r), "9 same, 0 different, 0 unsure, 0 passed over")
	h.Equal(t, "the exit code", r.code, 0)
}

func TestReplayGroupsWhatChanges(t *testing.T) {
	t.Parallel()
	log := logged("/api%2Fitems?token=hunter2", 200, "shop-api-80") + logged("/api%2Fcarts", 200, "shop-api-80") +
		logged("/ADMIN", 200, "shop-web-http") + logged("/api/private", -403, "shop-api-80") +
		logged("/", 200, "gone-web-80")
	r := replay(t, shop, log)
	h.Equal(t, "the groups", r.Replay.Groups, []group{
		{2, 1, "shop.test", "reached shop-api-80", "would reach Service shop/web:http", "Ingress shop/web", "", "GET /api%2Fitems"},
		{1, 4, "shop.test", "answered 403", "would reach Service shop/api:80", "Ingress shop/web", "", "GET /api/private"},
		{1, 3, "shop.test", "reached shop-web-http", "would get 400 (bad_path)", "", "", "GET /ADMIN"},
		{1, 5, "", "reached gone-web-80", "", "", "the line has no host, and no Ingress has its upstream", "GET /"},
	})
	h.Equal(t, "the exit code", r.code, 3)

	text := migrate(t, shop, "--replay", h.WriteFile(t, t.TempDir(), "access.log", log)).Stdout
	h.Contains(t, "the report", text, "2 requests for shop.test reached shop-api-80, and would reach Service shop/web:http",
		"5 requests: 0 the same, 4 different, 1 unsure.")
	if strings.Contains(text, "hunter2") {
		t.Error("the report has a query")
	}
}

func TestReplayIsUnsureWhereHostsDisagree(t *testing.T) {
	t.Parallel()
	yaml := ingress("a", "a.test", nil, "/ web") + ingress("b", "b.test", annotations{"enable-modsecurity": "true"}, "/b web")
	r := replay(t, yaml, logged("/a", 200, "default-web-80")+logged("/b", 200, "default-web-80"))
	h.Equal(t, "the counts", counts(r), "1 same, 0 different, 1 unsure, 0 passed over")
	h.Equal(t, "the group", r.Replay.Groups[0].Host+" "+r.Replay.Groups[0].After, "b.test would get 500 (failed_rule)")

	// The ConfigMap's format has the host and the scheme.
	format := `{"time": "$time_iso8601", "agent": "$http_user_agent", "url": "$scheme://${host}", "request": "$request", "status": $status, "to": "$proxy_upstream_name", "addr": "$upstream_addr"}`
	line := `{"time": "now", "agent": "a\", \"url\": \"b\\", "url": "http://%s", "request": "GET /b HTTP/2.0", "status": 200, "to": "default-web-80", "addr": "10.1.0.4:80"}` + "\n"
	r = replay(t, yaml+dataObject("ConfigMap", "nginx/config", map[string]string{"log-format-upstream": format}),
		fmt.Sprintf(line, "a.test")+fmt.Sprintf(line, "b.test"), "--configmap", "nginx/config")
	h.Equal(t, "the counts", counts(r), "1 same, 1 different, 0 unsure, 0 passed over")
}

func TestReplayReadsLogsAsTheyAreSaved(t *testing.T) {
	t.Parallel()
	log := unchanged + "I0101 10:00:00.000000       7 controller.go:196] \"Configuration changes detected\"\n" +
		`203.0.113.7 - - [01/Jan/2026:10:00:00 +0000] "\x16\x03\x01" 400 150 "-" "-" 0 0.001 [] [] - - - - 0a` + "\n" +
		strings.Repeat("x", 1<<20) + "\n"
	prefixed := func(prefix string) string {
		return prefix + strings.ReplaceAll(strings.TrimSpace(log), "\n", "\n"+prefix)
	}
	for name, text := range map[string]string{
		"Notepad":    h.AsNotepadSaves(log),
		"PowerShell": h.AsPowerShellSaves(log),
		"kubectl":    prefixed("[pod/controller-abc/controller] 2026-01-01T10:00:00.123456789Z "),
		"containerd": prefixed("2026-01-01T10:00:00.123456789+01:00 stdout F "),
		"stern":      prefixed("controller-abc controller "),
	} {
		h.Equal(t, name, counts(replay(t, shop, text)), "9 same, 0 different, 0 unsure, 3 passed over")
	}
	for says, text := range map[string]string{"zcat": "\x1f\x8b\x08", "--log-format-upstream": "{\"status\": 200}\n", "lines read: 0": ""} {
		result := migrate(t, shop, "--replay", h.WriteFile(t, t.TempDir(), "access.log", text))
		h.Equal(t, says, result.Code, 1)
		h.Contains(t, "the error", result.Stderr, says)
	}
}

func TestReplayKeepsNothingOfALine(t *testing.T) {
	t.Parallel()
	command := exec.Command(h.AgentBinary(), "migrate", "--replay", "-", "--manifests", h.WriteFile(t, t.TempDir(), "all.yaml", shop))
	log, err := command.StdinPipe()
	h.Must(t, err)
	process := h.StartCommand(t, command)
	// Each line is a group of its own.
	write := func(from, to int) int {
		for i := from; i < to; i++ {
			_, err := io.WriteString(log, logged("/"+strings.Repeat("a", 2000), 200, fmt.Sprint("gone-", i))+logged(fmt.Sprint("/api/", i), 200, "shop-api-80"))
			h.Must(t, err)
		}
		return process.Memory("VmRSS")
	}
	if early, late := write(0, 1000), write(1000, 11000); late > early+early/4 {
		t.Errorf("memory grew from %d to %d", early, late)
	}
	h.Must(t, log.Close())
	h.Equal(t, "the exit code", process.Wait(), 0)
	h.Contains(t, "the report", process.Output(), "and 10500 more", "22000 requests: 11000 the same, 0 different, 11000 unsure.")
}
