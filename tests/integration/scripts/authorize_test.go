package scripts

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"testing"

	h "cuttle.dev/tests/harness"
)

const secret = "0123456789abcdef0123456789abcdef"

// It lets a request without a token through, so that the rule has to refuse it.
var staff = h.Filter("staff", "jwt", `{"provider": "staff", "secretCredential": "key", "mode": "optional", "skipPaths": ["/open"]}`, h.Credential("key", secret))

func bearer() string {
	encode := base64.RawURLEncoding.EncodeToString
	signed := encode([]byte(`{"alg":"HS256"}`)) + "." + encode([]byte(
		`{"sub":"u1","name":"Ada","exp":4102444800,"roles":["dev","ops"],"scope":"read write","team":"blue","level":3}`))
	mac := hmac.New(sha256.New, []byte(secret))
	mac.Write([]byte(signed))
	return "Authorization: Bearer " + signed + "." + encode(mac.Sum(nil))
}

func TestRulePassesOnlyWhenItYieldsTrue(t *testing.T) {
	gateway := serve(t, staff, script("authorize", "true"))
	for rule, status := range map[string]int{
		`has_role("ops") && has_scope("write")`:                             200,
		`has_any_role(["admin", "dev"]) && has_all_roles(["dev", "ops"])`:   200,
		`fn senior() { has_role("ops") } senior()`:                          200,
		`principal.id == "u1" && principal.name == "Ada"`:                   200,
		`"dev" in principal.roles && principal.scopes == ["read", "write"]`: 200,
		`principal.attributes.team + principal.attributes.level == "blue3"`: 200,
		`principal.roles.some(|role| request.path.starts_with("/" + role))`: 200,
		`has_scope("stock:write") || request.method == "GET"`:               200,
		`has_role("admin") || has_role("read") || has_scope("dev")`:         403,
		`has_any_role(["admin"]) || has_any_role([])`:                       403,
		`has_all_roles(["dev", "admin"])`:                                   403,
		`has_all_roles([1])`:                                                403,
		`principal.roles.push("admin"); has_role("admin")`:                  403,
		`let s = "a"; for i in 0..13 { s += s } true`:                       403,
		`uuid(); true`: 403,
		`"true"`:       403,
		`1`:            403,
		``:             403,
		`throw true`:   403,
		`loop {}`:      403,
	} {
		gateway.Apply(script("authorize", rule))
		h.Equal(t, rule, h.Get(t, gateway.URL+"/ops/x", bearer()).Status, status)
	}
}

func TestRuleParsesJSONAndNeverRunsIt(t *testing.T) {
	gateway := serve(t, staff, script("authorize", "true"))
	for text, status := range map[string]int{
		`{"a": [1.5, null, {"ok": true}]}`:            200,
		`{"a": [1.5, null, {"ok": 1 < 2}]}`:           403,
		`{"a": [1.5, null, {"ok": has_role("ops")}]}`: 403,
	} {
		gateway.Apply(script("authorize", "parse_json(`"+text+"`).a[2].ok && parse_json(principal.attributes.level) == 3"))
		h.Equal(t, text, h.Get(t, gateway.URL, bearer()).Status, status)
	}
}

func TestDenialNamesThePrincipalsRights(t *testing.T) {
	gateway := serve(t, staff, script("authorize", "false", keys{"message": `No "entry"`}))
	var got keys
	h.Must(t, json.Unmarshal([]byte(h.Get(t, gateway.URL, bearer()).Want(403).Body), &got))
	h.Equal(t, "body", got, keys{"error": "forbidden", "message": `No "entry"`, "provider": "staff",
		"principal_roles": []any{"dev", "ops"}, "principal_scopes": []any{"read", "write"}})

	gateway.Apply(script("authorize", "false", keys{"errorFormat": "text"}))
	h.Equal(t, "body", h.Get(t, gateway.URL, bearer()).Want(403).Body, "Denied by an authorization rule")
}

func TestRuleNeedsAPrincipalUnlessThePathIsSkipped(t *testing.T) {
	gateway := serve(t, staff, script("authorize", `!has_role("banned")`))
	h.Get(t, gateway.URL, bearer()).Want(200)
	h.Get(t, gateway.URL, "X-Auth-Principal: u1").Want(401)
	h.Get(t, gateway.URL+"/open").Want(200)
}

func TestRuleJudgesEveryReadingOfThePath(t *testing.T) {
	gateway := serve(t, staff, script("authorize", `!request.path.starts_with("/admin/")`))
	for path, status := range map[string]int{"/admin%2Fx": 403, "/admin;v=1/x": 403, "/admin./x": 403, "/projects/a%2Fb": 200} {
		h.Equal(t, path, h.Dial(t, gateway.Addr).Get(path, bearer()).Status, status)
	}
}

func TestRuleJudgesAMethodOverrideToo(t *testing.T) {
	gateway := serve(t, staff, script("authorize", `request.method != "DELETE"`))
	h.Send(t, "POST", gateway.URL, "", bearer(), "X-HTTP-Method-Override: PATCH").Want(200)
	h.Send(t, "POST", gateway.URL, "", bearer(), "X-HTTP-Method-Override: DELETE").Want(403)
}
