package limits

import (
	"fmt"
	"strings"
	"testing"

	h "cuttle.dev/tests/harness"
)

const secret = "a secret of at least thirty-two bytes"

func filter(id, config string) h.Resource {
	return h.Filter("f", id, config, h.Credential("s", secret))
}

// items joins what a format gives for the numbers below n with commas.
func items(n int, format string) string { return strings.TrimSuffix(each(n, format+","), ",") }

func TestResourceIsTakenAtEachLimitAndRefusedPastIt(t *testing.T) {
	gateway := startCapped(t, h.Site{})
	match := func(kind, value string) h.Resource {
		return h.Route("r", fmt.Sprintf(`attachments {listener: "site"} rules {matches {%s: %q} %s}`, kind, value, h.To("site")))
	}
	jwt := func(format string, args ...any) h.Resource {
		return filter("jwt", `{"secretCredential": "s", `+fmt.Sprintf(format, args...)+"}")
	}
	rate := func(format string, args ...any) h.Resource {
		return filter("rate_limit", `{"window": "1s", `+fmt.Sprintf(format, args...)+"}")
	}
	for _, c := range []struct {
		limit    int
		message  string
		resource func(n int) h.Resource
	}{
		{4096, "at most 4096 bytes", func(n int) h.Resource { return match("exact_path", padded(n, "/", "")) }},
		{32, "over 32 segments", func(n int) h.Resource { return match("path_pattern", each(n, "/:p%d")) }},
		{4, "the limit is 5000", func(n int) h.Resource { return match("path_regex", "/"+strings.Repeat("[ab]{1000}", n)) }},
		{64, "at most 64 headers", func(n int) h.Resource { return jwt(`"claimHeaders": {%s}`, items(n, `"x-%d": "sub"`)) }},
		{100_000, "100000", func(n int) h.Resource { return jwt(`"cache": {"maxEntries": %d}`, n) }},
		{24, "cache.ttl", func(n int) h.Resource { return jwt(`"cache": {"ttl": "%dh"}`, n) }},
		{60, "leeway", func(n int) h.Resource { return jwt(`"leeway": "%dm"`, n) }},
		{1000, "at most 1000", func(n int) h.Resource {
			return filter("authorization", `{"rules": [`+items(n, `{"action": "allow", "roles": ["r%d"]}`)+"]}")
		}},
		{64 << 20, "maxBodyBytes", func(n int) h.Resource {
			return filter("forward_auth", fmt.Sprintf(`{"protocol": "http", "maxBodyBytes": %d}`, n))
		}},
		{1<<32 - 1, "4294967295", func(n int) h.Resource { return rate(`"requests": %d`, n) }},
		{1_000_000, "1000000", func(n int) h.Resource { return rate(`"requests": 1, "maxKeys": %d`, n) }},
		{512, "512", func(n int) h.Resource {
			return rate(`"requests": 1, "scope": "global", "store": {"address": %q, "keyPrefix": %q}`, h.NewAddr(), padded(n, "", ""))
		}},
		{1 << 20, "reply.body", func(n int) h.Resource { return filter("error_pages", `{"reply": {"body": "`+padded(n, "", "")+`"}}`) }},
		{64, "at most 64 names", func(n int) h.Resource {
			return filter("error_pages", `{"reply": {"headers": {`+items(n, `"x-%d": "v"`)+"}}}")
		}},
	} {
		h.Contains(t, "the failures past the limit", fmt.Sprint(gateway.Offer(c.resource(c.limit+1)).Failures), c.message)
		// A filter that has been taken may report that its service is missing.
		if failures := fmt.Sprint(gateway.Offer(c.resource(c.limit)).Failures); strings.Contains(failures, c.message) {
			t.Errorf("at the limit of %d: %.300s", c.limit, failures)
		}
	}
}
