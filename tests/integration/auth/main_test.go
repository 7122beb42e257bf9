// The authentication and authorization filters, in a real proxy.
package auth

import (
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"strings"
	"testing"

	h "cuttle.dev/tests/harness"
)

func TestMain(m *testing.M) { h.Main(m) }

type object = map[string]any

type list = []string

func toJSON(value any) string {
	text, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(text)
}

// with returns a copy of base with changes. A nil value removes its key.
func with(base, changes object) object {
	merged := maps.Clone(base)
	maps.Copy(merged, changes)
	maps.DeleteFunc(merged, func(_ string, value any) bool { return value == nil })
	return merged
}

// filter is named for its id.
func filter(id string, config object, fields ...string) h.Resource {
	return h.Filter(id, id, toJSON(config), fields...)
}

// start runs the filters in front of a backend that echoes.
func start(t *testing.T, filters ...h.Resource) *h.Gateway {
	t.Helper()
	return h.Filtered(filters...).Start(t, h.NewBackend(t, "backend").Addr)
}

func answerJSON(w http.ResponseWriter, value any) {
	w.Header().Set("Content-Type", "application/json")
	fmt.Fprint(w, toJSON(value))
}

// wantError requires one of Cuttle's refusals, and returns its JSON.
func wantError(t *testing.T, r *h.Response, status int, message string) (body object) {
	t.Helper()
	if r.Status != status || json.Unmarshal([]byte(r.Body), &body) != nil || body["message"] != message {
		t.Errorf("want %d with the message %q, got %v", status, message, r)
	}
	return body
}

// wantHeaders requires "Name: value" of each, where repeated values are joined by '|' and an empty
// one means that there is no such header.
func wantHeaders(t *testing.T, got http.Header, want ...string) {
	t.Helper()
	for _, line := range want {
		name, value, _ := strings.Cut(line, ":")
		h.Equal(t, name, strings.Join(got.Values(name), "|"), strings.TrimSpace(value))
	}
}

// awaitStatus waits until the proxy reports a failure that holds text, or for "" until it reports none.
func awaitStatus(gateway *h.Gateway, text string) {
	for !reports(gateway.Stream.Next().Ack, text) {
	}
}

func reports(ack *h.Ack, text string) bool {
	if ack == nil {
		return false
	}
	if text == "" {
		return len(ack.Failures) == 0
	}
	return strings.Contains(fmt.Sprint(ack.Failures), text)
}
