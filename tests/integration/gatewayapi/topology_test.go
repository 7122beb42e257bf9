package gatewayapi

import (
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"

	h "cuttle.dev/tests/harness"
)

// A pod answers with its status, which at first is 200.
type pod struct {
	*h.Backend
	status atomic.Int64
	// Further fields of its endpoint.
	fields string
}

func newPod(t *testing.T, name, fields string) *pod {
	p := &pod{fields: fields}
	p.status.Store(200)
	p.Backend = h.Serve(t, name, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(int(p.status.Load())) })
	return p
}

// servePods routes to a Service with these further fields, and returns the gateway's URL.
func servePods(t *testing.T, spec, others string, pods ...*pod) string {
	var addrs []string
	for _, p := range pods {
		addrs = append(addrs, p.Addr)
	}
	yaml := strings.Replace(h.ServiceYAML("web", addrs...), "spec: {", "spec: {"+spec, 1)
	for _, p := range pods {
		yaml = strings.Replace(yaml, "conditions: {ready: true}", p.fields, 1)
	}
	port := h.NewPort()
	h.ServeManifests(t, yaml+others+h.GatewayYAML("edge", h.HTTPListener(port))+h.HTTPRouteYAML("web", "edge", "/", "web"))
	return "http://" + h.Local(port)
}

// These tests set the environment that the agent inherits, so they do not run in parallel.

func TestTrafficPrefersTheProxysNodeAndZone(t *testing.T) {
	t.Setenv("CUTTLE_NODE_NAME", "n1")
	t.Setenv("CUTTLE_ZONE", "a")
	const hintA, hintB = ", hints: {forZones: [{name: a}]}", ", hints: {forZones: [{name: b}]}"
	for name, c := range map[string]struct {
		spec  string
		hints [3]string
		want  string
	}{
		"nothing":        {want: "node zone far"},
		"PreferClose":    {spec: "trafficDistribution: PreferClose, ", want: "node zone"},
		"PreferSameZone": {spec: "trafficDistribution: PreferSameZone, ", want: "node zone"},
		"PreferSameNode": {spec: "trafficDistribution: PreferSameNode, ", want: "node"},
		"hints":          {hints: [3]string{hintB, hintA, hintA}, want: "zone far"},
		"some hints":     {hints: [3]string{hintA, hintB}, want: "node zone far"},
		"others' hints":  {hints: [3]string{hintB, hintB, hintB}, want: "node zone far"},
	} {
		t.Run(name, func(t *testing.T) {
			url := servePods(t, c.spec, "", newPod(t, "node", "nodeName: n1, zone: a"+c.hints[0]),
				newPod(t, "zone", "nodeName: n2, zone: a"+c.hints[1]), newPod(t, "far", "nodeName: n3, zone: b"+c.hints[2]))
			counts := h.NewClient(t, h.ClientOptions{}).Tally(30, url)
			for _, backend := range []string{"node", "zone", "far"} {
				if (counts[backend] > 0) != strings.Contains(c.want, backend) {
					t.Fatalf("the answers are %v, want %s", counts, c.want)
				}
			}
		})
	}
}

func TestTrafficSpillsOverWhileItsZoneIsUnhealthy(t *testing.T) {
	// As before Kubernetes 1.35, only the proxy's own EndpointSlice gives its zone.
	t.Setenv("CUTTLE_NODE_NAME", "n1")
	own := strings.NewReplacer("labels: {", "labels: {cuttle.dev/proxies: edge-cuttle, ", "conditions: {ready: true}", "nodeName: n1, zone: a").
		Replace(h.ServiceYAML("edge-cuttle", h.NewAddr()))
	a, b, c, far := newPod(t, "a", "zone: a"), newPod(t, "b", "zone: a"), newPod(t, "c", "zone: a"), newPod(t, "far", "zone: b")
	url, client := servePods(t, "trafficDistribution: PreferClose, ", own, a, b, c, far), h.NewClient(t, h.ClientOptions{})
	h.Equal(t, "requests that left the zone", client.Tally(60, url)["far"], 0)

	a.status.Store(503)
	if counts := client.Tally(400, url); counts["far"]+counts["a"] >= 40 {
		t.Errorf("with one of three unhealthy, the answers are %v", counts)
	}
	b.status.Store(503)
	c.status.Store(503)
	if counts := client.Tally(2000, url); counts["far"] < 1900 {
		t.Errorf("with all three unhealthy, the answers are %v", counts)
	}
	for _, p := range []*pod{a, b, c} {
		p.status.Store(200)
	}
	h.Eventually(t, func() error {
		if counts := client.Tally(100, url); counts["far"] > 0 {
			return fmt.Errorf("after the recovery, the answers are %v", counts)
		}
		return nil
	})
	for _, p := range []*pod{a, b, c} {
		p.Kill()
	}
	h.Equal(t, "answers with the zone gone", client.Tally(40, url), map[string]int{"far": 40})
}

func TestClientIPAffinityKeepsEachClientOnOneEndpoint(t *testing.T) {
	t.Setenv("CUTTLE_ZONE", "a")
	url := servePods(t, "sessionAffinity: ClientIP, trafficDistribution: PreferClose, ", "", newPod(t, "a", "zone: a"), newPod(t, "b", "zone: b"))
	used := map[string]bool{}
	for i := range 40 {
		counts := h.NewClient(t, h.ClientOptions{From: fmt.Sprint("10.9.0.", 100+i), NoKeepAlive: true}).Tally(4, url)
		h.Equal(t, "endpoints of one client", len(counts), 1)
		for name := range counts {
			used[name] = true
		}
	}
	h.Equal(t, "endpoints of all clients", used, map[string]bool{"a": true, "b": true})
}
