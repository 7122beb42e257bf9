package traffic

import (
	"regexp"
	"strings"
	"testing"

	h "cuttle.dev/tests/harness"
)

var uuid = regexp.MustCompile(`^[0-9a-f]{8}-[0-9a-f]{4}-4[0-9a-f]{3}-[89ab][0-9a-f]{3}-[0-9a-f]{12}$`)

func TestEachRequestGetsANewID(t *testing.T) {
	inEachVersion(t, func(t *testing.T, client *h.Client) {
		gateway := h.Filtered(filter("request_id", "")).Start(t, h.NewBackend(t, "a").Addr)
		seen := map[string]bool{}
		for range 20 {
			response := client.Get(gateway.URL, "X-Request-Id: mine")
			id := response.Header.Get("X-Request-Id")
			if !uuid.MatchString(id) || seen[id] {
				t.Fatalf("got the id %q, want a new UUID", id)
			}
			seen[id] = true
			wantHeaders(t, response.Echo().Header, "X-Request-Id: "+id)
		}
	})
}

func TestClientsIDIsKeptOnlyIfTrustedAndHarmless(t *testing.T) {
	inEachVersion(t, func(t *testing.T, client *h.Client) {
		config := `{"header": "X-Trace", "trustClient": true, "response": false}`
		gateway := h.Filtered(filter("request_id", config)).Start(t, h.NewBackend(t, "a").Addr)
		response := client.Get(gateway.URL, "X-Trace: job-7/a")
		wantHeaders(t, response.Echo().Header, "X-Trace: job-7/a", "X-Request-Id: ")
		wantHeaders(t, response.Header, "X-Trace: ")
		for _, id := range []string{"", `a" b`, "<b>", strings.Repeat("a", 129)} {
			if got := client.Get(gateway.URL, "X-Trace: "+id).Echo().Header.Get("X-Trace"); !uuid.MatchString(got) {
				t.Errorf("for %q the backend got %q, want a UUID", id, got)
			}
		}
	})
}

func TestSecurityHeaders(t *testing.T) {
	inEachVersion(t, func(t *testing.T, client *h.Client) {
		gateway := h.Filtered(filter("security_headers", "")).Start(t, puppet(t).Addr)
		wantHeaders(t, client.Get(gateway.URL).Header,
			"Strict-Transport-Security: max-age=31536000; includeSubDomains", "Content-Security-Policy: default-src 'self'",
			"X-Frame-Options: DENY", "X-Content-Type-Options: nosniff", "X-XSS-Protection: 1; mode=block",
			"Referrer-Policy: strict-origin-when-cross-origin", "Permissions-Policy: ")
		own := "Say: X-Frame-Options: SAMEORIGIN"
		wantHeaders(t, client.Get(gateway.URL, own).Header, "X-Frame-Options: SAMEORIGIN")

		gateway.Apply(filter("security_headers", `{"overwrite": true, "csp": "", "permissionsPolicy": "camera=()"}`))
		wantHeaders(t, client.Get(gateway.URL, own).Header,
			"X-Frame-Options: DENY", "Content-Security-Policy: ", "Permissions-Policy: camera=()")
	})
}

func TestGatewaysOwnAnswersGetTheHeaders(t *testing.T) {
	inEachVersion(t, func(t *testing.T, client *h.Client) {
		gateway := h.Filtered(tenBytes, filter("request_id", ""), filter("security_headers", "")).Start(t)
		for body, status := range map[string]int{"": 503, "0123456789x": 413} {
			response := client.Send("POST", gateway.URL, body).Want(status)
			wantHeaders(t, response.Header, "X-Frame-Options: DENY")
			h.Equal(t, "has an id", uuid.MatchString(response.Header.Get("X-Request-Id")), true)
		}
	})
}
