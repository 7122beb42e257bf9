package auth

import (
	"encoding/json"
	"fmt"
	"net/http"
	"testing"
	"time"

	h "cuttle.dev/tests/harness"
)

// oneAPIKey is an api_key filter that knows "key" as billing.
func oneAPIKey(name string, config object) h.Resource {
	config = with(object{"keys": []object{{"name": "billing", "keyCredential": "k"}}}, config)
	return h.Filter(name, "api_key", toJSON(config), h.Credential("k", "key"))
}

func TestAPIKeyInAHeaderOrTheQuery(t *testing.T) {
	t.Parallel()
	gateway := start(t, filter("api_key", object{"queryParameter": "api_key", "keys": []object{
		{"name": "billing", "keyCredential": "a", "scopes": list{"read", "write"}},
		{"name": "ops", "keyCredential": "b", "roles": list{"admin"}},
	}}, h.Credential("a", "first+key\n"), h.Credential("b", "second")))

	wantHeaders(t, h.Get(t, gateway.URL, "X-API-Key: first+key").Echo().Header,
		"X-Auth-Principal: apikey:billing", "X-Auth-Roles: api_consumer", "X-Auth-Scopes: read,write")
	wantHeaders(t, h.Get(t, gateway.URL+"/?api_key=first%2Bkey", "X-API-Key: second").Echo().Header,
		"X-Auth-Principal: apikey:ops", "X-Auth-Roles: admin", "X-Auth-Scopes:")
	h.Get(t, gateway.URL+"/?api_key=first%2Bkey").Want(200)

	for _, key := range (list{"secon", "second2", "SECOND", "ops", "b"}) {
		wantError(t, h.Get(t, gateway.URL, "X-API-Key: "+key), 401, "Invalid API key")
	}
	r := h.Get(t, gateway.URL+"/?api_key=")
	wantError(t, r, 401, "Authentication required")
	wantHeaders(t, r.Header, "WWW-Authenticate: ApiKey")
}

func TestAPIKeyHasItsOwnRateLimitThroughConfigChanges(t *testing.T) {
	t.Parallel()
	config := func(key, provider string) h.Resource {
		return filter("api_key", object{"provider": provider, "keys": []object{
			{"name": "limited", "keyCredential": "a", "requestsPerMinute": 5}, {"name": "free", "keyCredential": "b"},
		}}, h.Credential("a", key), h.Credential("b", "free"))
	}
	gateway := start(t, config("none", "one"))
	client := h.NewClient(t, h.ClientOptions{NoKeepAlive: true})
	for attempt := range 3 {
		key, minute := fmt.Sprint("key", attempt), time.Now().Unix()/60
		gateway.Apply(config(key, "one"))
		tally := client.Tally(8, gateway.URL, "X-API-Key: "+key)
		gateway.Apply(config(key, "two"))
		r := client.Get(gateway.URL, "X-API-Key: "+key)
		if time.Now().Unix()/60 != minute {
			continue // The count has started again meanwhile.
		}
		h.Equal(t, "tally", tally, map[string]int{"backend": 5, "429": 3})
		wantError(t, r, 429, "Rate limit exceeded")
		wantHeaders(t, r.Header, "Retry-After: 60", "X-RateLimit-Limit: 5")
		client.Get(gateway.URL, "X-API-Key: free").Want(200)
		return
	}
	t.Fatal("no attempt fitted into one minute")
}

func TestAPIKeyValidator(t *testing.T) {
	t.Parallel()
	validator := h.Serve(t, "validator", func(w http.ResponseWriter, r *http.Request) {
		var asked struct{ Key string }
		json.NewDecoder(r.Body).Decode(&asked)
		switch asked.Key {
		case `go"od`:
			answerJSON(w, object{"name": "partner", "scopes": list{"read"}, "plan": "gold"})
		case "revoked":
			answerJSON(w, object{"name": "partner", "valid": false})
		case "nameless":
			answerJSON(w, object{})
		default:
			w.WriteHeader(401)
		}
	})
	gateway := start(t, oneAPIKey("keys", object{
		"validator": object{"url": "http://" + validator.Addr}, "claimHeaders": object{"X-Plan": "plan"},
	}))
	h.Get(t, gateway.URL, "X-API-Key: key").Want(200)
	for range 3 {
		wantHeaders(t, h.Get(t, gateway.URL, `X-API-Key: go"od`).Echo().Header,
			"X-Auth-Principal: apikey:partner", "X-Auth-Roles: api_consumer", "X-Auth-Scopes: read", "X-Plan: gold")
	}
	h.Equal(t, "calls", validator.Requests.Load(), 1)
	wantError(t, h.Get(t, gateway.URL, "X-API-Key: revoked"), 401, "Invalid API key")
	wantError(t, h.Get(t, gateway.URL, "X-API-Key: other"), 401, "Invalid API key")

	wantError(t, h.Get(t, gateway.URL, "X-API-Key: nameless"), 401, "Authentication service unavailable")
	awaitStatus(gateway, "the API key validator is failing: its answer has no name")
	h.Get(t, gateway.URL, "X-API-Key: other").Want(401)
	awaitStatus(gateway, "")
}
