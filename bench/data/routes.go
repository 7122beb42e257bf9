package main

import (
	"fmt"
	"strconv"
	"strings"
)

const manyRoutes = 40_000

// A layout names the host and the path prefix of each route. One of the two has a place for its number.
type layout struct{ host, path string }

var (
	manyHosts = layout{host: "service-%05d.example.test", path: "/api/inventory/v1"}
	oneHost   = layout{host: "services.example.test", path: "/api/service-%05d/v1"}
)

// routesRow holds a Cuttle with many routes against one with a single route. Requests go to so many
// of the routes, to each equally often and in a random order.
func routesRow(name, work string, routes layout, used int) row {
	many := cuttleWith("Cuttle", 8600, "", routes.manifests(manyRoutes))
	one := cuttleWith("one route", 8100, "", routes.manifests(1))
	spread := func(used int) *load {
		return wrk(64, "routes.lua", "http://ADDRESS/", "--",
			routes.host, routes.path, strconv.Itoa(used), strconv.Itoa(manyRoutes))
	}
	return row{
		name: name, work: work, ratio: 1.05, cuttle: many, rivals: []proxy{one}, listener: httpListener,
		check: func(address string) error {
			if address == one.address(httpListener) {
				return checkRoutes(address, routes, 1)
			}
			return checkRoutes(address, routes, manyRoutes)
		},
		load: &load{summary: summary, command: func(address string, seconds int) []string {
			if address == one.address(httpListener) {
				return spread(1).command(address, seconds)
			}
			return spread(used).command(address, seconds)
		}},
	}
}

func (l layout) of(route int) (host, path string) {
	number := strings.NewReplacer("%05d", fmt.Sprintf("%05d", route))
	return number.Replace(l.host), number.Replace(l.path)
}

func (l layout) manifests(size int) func() []byte {
	return func() []byte {
		var items []string
		for route := range size {
			host, path := l.of(route)
			items = append(items, fmt.Sprintf(`{"apiVersion": "gateway.networking.k8s.io/v1", "kind": "HTTPRoute",
"metadata": {"name": "route-%05d"}, "spec": {"parentRefs": [{"name": "bench", "sectionName": "http"}], "hostnames": [%q],
"rules": [{"matches": [{"path": {"value": %q}}], "backendRefs": [{"name": "backend", "port": 8000}]}]}}`, route, host, path))
		}
		return []byte(`{"apiVersion": "v1", "kind": "List", "items": [` + strings.Join(items, ",\n") + "]}")
	}
}
