// Package telemetry tests what a proxy tells about its traffic: metrics, logs, spans and reports.
package telemetry

import (
	"fmt"
	"testing"

	h "cuttle.dev/tests/harness"
)

func TestMain(m *testing.M) { h.Main(m) }

func source(kind, name string) string {
	return fmt.Sprintf(" source {kind: %q namespace: \"shop\" name: %q} ", kind, name)
}

// route returns the HTTPRoute shop/NAME, whose one rule takes /NAME.
func route(name, rule string) h.Resource {
	return h.RouteFrom(name, source("HTTPRoute", name)+fmt.Sprintf(`attachments {listener: "site"} rules {name: "all" matches {path_prefix: "/%s"} %s}`, name, rule))
}

// start runs the Gateway shop/edge, with the route /web to the Service shop/app.
func start(t *testing.T, settings string, backends ...string) *h.Gateway {
	return h.Site{Listener: source("Gateway", "edge"), Cluster: source("Service", "app"), Rule: `matches {exact_path: "/site"}`,
		Others: []h.Resource{h.Settings(h.QuickStop + settings), route("web", h.To("site"))}}.Start(t, backends...)
}
