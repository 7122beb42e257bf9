package traffic

import (
	"testing"

	h "cuttle.dev/tests/harness"
)

func TestIPRules(t *testing.T) {
	inEachVersion(t, func(t *testing.T, client *h.Client) {
		gateway := behindBalancer(filter("ip_rules", `{}`)).Start(t, h.NewBackend(t, "a").Addr)
		for config, clients := range map[string]map[string]int{
			`{"allow": ["10.1.0.0/16", "10.1.2.0/24", "192.0.2.10-192.0.2.20", "2001:db8::/32"], "deny": ["10.1.0.13"]}`: {
				"10.0.255.255": 403, "10.1.0.0": 200, "10.1.255.255": 200, "10.2.0.0": 403,
				"10.1.0.13": 403, "::ffff:10.1.0.13": 403, "::ffff:10.1.0.14": 200, "::10.1.0.14": 403,
				"192.0.2.9": 403, "192.0.2.10": 200, "192.0.2.20": 200, "192.0.2.21": 403,
				"2001:db8:ffff::1": 200, "2001:db9::": 403,
			},
			`{"deny": ["::/0"]}`:                    {"10.1.0.1": 200, "2001:db8::1": 403},
			`{"deny": ["0.0.0.0/0"]}`:               {"10.1.0.1": 403, "2001:db8::1": 200},
			`{"deny": ["::ffff:10.0.0.0/104"]}`:     {"10.1.0.1": 403, "192.0.2.1": 200},
			`{"allow": ["10.1.0.7/32", "::1/128"]}`: {"10.1.0.7": 200, "10.1.0.6": 403, "::1": 200},
			`{"allow": []}`:                         {"10.1.0.1": 403},
		} {
			gateway.Apply(filter("ip_rules", config))
			for ip, status := range clients {
				h.Equal(t, ip+" under "+config, client.Get(gateway.URL, "X-Forwarded-For: "+ip).Status, status)
			}
		}
	})
}

func TestIPRulesIgnoreWhatAStrangerClaims(t *testing.T) {
	t.Parallel()
	gateway := h.Filtered(filter("ip_rules", `{"allow": ["10.9.0.7"]}`)).Start(t, h.NewBackend(t, "a").Addr)
	h.NewClient(t, h.ClientOptions{From: "10.9.0.7"}).Get(gateway.URL).Want(200)
	response := h.NewClient(t, h.ClientOptions{From: "10.9.0.8"}).Get(gateway.URL, "X-Forwarded-For: 10.9.0.7").Want(403)
	h.Equal(t, "body", response.Body, `{"error":"forbidden","message":"Client address not allowed"}`)
	gateway.AwaitMetric(1, "cuttle_filter_ip_rules_refused_total")
}
