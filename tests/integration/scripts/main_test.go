// Package scripts tests the rhai module and the convention filter. No test gives the proxy a
// --filter-dir: it must find the module by itself.
package scripts

import (
	"encoding/json"
	"maps"
	"testing"

	h "cuttle.dev/tests/harness"
)

func TestMain(m *testing.M) {
	h.ServeHTTP3Too()
	h.Main(m)
}

type keys = map[string]any

func filter(name, id string, parts ...keys) h.Resource {
	config := keys{}
	for _, part := range parts {
		maps.Copy(config, part)
	}
	text, _ := json.Marshal(config)
	return h.Filter(name, id, string(text))
}

// script returns a filter that is named after its mode.
func script(mode, source string, more ...keys) h.Resource {
	return filter(mode, "rhai", append([]keys{{"mode": mode, "script": source}}, more...)...)
}

// serve runs the filters in front of an echoing backend.
func serve(t *testing.T, filters ...h.Resource) *h.Gateway {
	t.Parallel()
	return h.Filtered(filters...).Start(t, h.NewBackend(t, "app").Addr)
}

// wantRefused requires that the proxy refuses the filter for this reason, and then answers 500.
func wantRefused(t *testing.T, gateway *h.Gateway, filter h.Resource, reason string) {
	t.Helper()
	var messages string
	for _, failure := range gateway.Offer(filter).Failures {
		messages += failure.Message + "\n"
	}
	h.Contains(t, "failures", messages, reason)
	h.Get(t, gateway.URL).Want(500)
}
