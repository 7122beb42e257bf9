package traffic

import (
	"net/http"
	"regexp"
	"testing"
	"time"

	h "cuttle.dev/tests/harness"
)

var hexID = regexp.MustCompile(`^[0-9a-f]{32}$`)

func TestRequestHeadersAreEditedWithVariables(t *testing.T) {
	inEachVersion(t, func(t *testing.T, client *h.Client) {
		gateway := h.Filtered(filter("headers", `{"variables": [{"name": "who", "value": "$arg_user"}], "request": [
			{"name": "A", "value": "new"}, {"name": "Old-A", "value": "$http_a"}, {"name": "B", "action": "add", "value": "2"},
			{"name": "C", "value": "$unset"}, {"name": "Debug-*", "action": "remove"}, {"name": "Path", "value": "$uri"},
			{"name": "Host", "value": "$who.internal"}, {"name": "X-Request-Id", "value": "$req_id"}, {"name": "Id", "value": "$req_id"},
			{"name": "Initial", "value": "$1", "when": [{"value": "$who", "matches": "^(.)"}]},
			{"name": "Never", "value": "1", "when": [{"value": "$who", "equals": "bob"}]}]}`)).Start(t, h.NewBackend(t, "a").Addr)
		echo := client.Get(gateway.URL+"/a%0D%0AB:%201?user=ada", "A: old", "B: 1", "C: 1", "Debug-Level: 1").Echo()
		wantHeaders(t, echo.Header, "A: new", "Old-A: old", "B: 1 | 2", "C: ", "Debug-Level: ", "Path: /a%0D%0AB: 1", "Initial: a", "Never: ")
		h.Equal(t, "host", echo.Host, "ada.internal")
		if id := echo.Header.Get("X-Request-Id"); !hexID.MatchString(id) || id != echo.Header.Get("Id") {
			t.Errorf("the ids are %q and %q", id, echo.Header.Get("Id"))
		}
	})
}

func TestResponseEditsGoByStatusTypeAndOrigin(t *testing.T) {
	t.Parallel()
	gateway := h.Filtered(
		filter("transform", steps(`{"when": [{"value": "$arg_go"}], "respond": {"status": 302, "location": "/there"}}`)),
		filter("headers", `{"variables": [{"name": "v", "value": "${v}once"}], "response": [
			{"name": "Location", "action": "hide"}, {"name": "Was", "value": "$upstream_http_location"},
			{"name": "Sent", "value": "$status $sent_http_location $v"}, {"name": "Found", "value": "1", "statuses": [200]},
			{"name": "Page", "value": "1", "contentTypes": ["text/html"]}, {"name": "Expires", "secondsFromNow": 3600}]}`),
	).Start(t, puppet(t).Addr)
	response := h.Get(t, gateway.URL, "Say: Location: /inner", "Say: Content-Type: Text/HTML; charset=utf-8")
	wantHeaders(t, response.Header, "Location: ", "Was: /inner", "Sent: 200 /inner once", "Found: 1", "Page: 1")
	expires, err := http.ParseTime(response.Header.Get("Expires"))
	h.Must(t, err)
	h.Equal(t, "hours until it expires", time.Until(expires).Round(time.Hour), time.Hour)
	wantHeaders(t, h.Get(t, gateway.URL+"/?go=1").Header, "Location: /there", "Was: ", "Sent: 302 /there once", "Found: ", "Page: ")
}

func TestRequestIdCanBeHexOrAnyOfTheClients(t *testing.T) {
	t.Parallel()
	gateway := h.Filtered(filter("request_id", `{"format": "hex", "trustClient": true, "anyClientId": true}`),
		filter("headers", `{"request": [{"name": "Copy", "value": "$req_id"}]}`)).Start(t, h.NewBackend(t, "a").Addr)
	if got := h.Get(t, gateway.URL).Echo().Header; !hexID.MatchString(got.Get("X-Request-Id")) || got.Get("Copy") != got.Get("X-Request-Id") {
		t.Errorf("the backend got %v", got)
	}
	wantHeaders(t, h.Get(t, gateway.URL, "X-Request-Id: {a; b}").Echo().Header, "X-Request-Id: {a; b}")
}
