package filterhost

import (
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	h "cuttle.dev/tests/harness"
)

func TestTheExamplesBuildWithTheHeaderAloneAndChangeTraffic(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	for _, name := range []string{"empty", "delay", "banner"} {
		h.Run(t, "cc", "-shared", "-fPIC", "-I", filepath.Dir(h.InCheckout("filters/abi/cuttle_filter.h")),
			h.InCheckout("filters/examples/"+name+".c"), "-o", dir+"/"+name+".so")
	}
	site := h.Filtered(h.Filter("e", "empty", ""), h.Filter("d", "delay", `{"milliseconds": 1}`), h.Filter("b", "banner", ""))
	site.FilterDir = dir
	gateway := site.Start(t, h.Serve(t, "text", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "hello") }).Addr)
	h.Equal(t, "body", h.Get(t, gateway.URL).Want(200).Body, "hello\n-- served by Cuttle\n")
	h.Equal(t, "delayed", gateway.Metric("cuttle_filter_delay_requests_total"), 1)

	ack := gateway.Offer(h.Filter("d", "delay", `{"seconds": 1}`), h.Filter("e", "empty", `{"a": 1}`))
	h.Contains(t, "failures", fmt.Sprint(ack.Failures), "with N up to 5000", "it takes no config")
}

func TestAFilterThatCannotLoadFailsOnlyItsOwnRoutes(t *testing.T) {
	t.Parallel()
	site := puppets(t)
	buildPuppet(t, site.FilterDir+"/future.so", "-DPUPPET_VERSION=2")
	buildPuppet(t, site.FilterDir+"/nameless.so", "-Dcuttle_filter_entry=other")
	h.WriteFile(t, site.FilterDir, "text.so", strings.Repeat("not a library\n", 10))
	site.Others = append(site.Others, h.Route("bad", `attachments {listener: "site"} rules {matches {path_prefix: "/bad"} filters: "a" filters: "bad"`+h.To("site")+`}`))
	backend := h.NewBackend(t, "app")
	gateway := site.Start(t, backend.Addr)
	h.Get(t, gateway.URL+"/bad").Want(500)

	for id, why := range map[string]string{
		"absent":      "no --filter-dir holds absent.so",
		"../x/puppet": "is not a filter id",
		"future":      "built for ABI version 2, and this Cuttle has 1",
		"nameless":    "does not export cuttle_filter_entry",
		"text":        "cannot load filter 'text'",
		"puppet":      `filter 'puppet': a puppet needs a name\x0a\xff`,
	} {
		gateway.Apply(puppet("bad"))
		h.Get(t, gateway.URL+"/bad").Want(200)
		ack := gateway.Offer(h.Filter("bad", id, "{}"))
		h.Equal(t, "failures", len(ack.Failures), 1)
		h.Contains(t, id, fmt.Sprint(ack.Failures), why, "REASON_INVALID")
		h.Get(t, gateway.URL+"/bad").Want(500)
		h.Get(t, gateway.URL+"/good").Want(200)
	}

	buildPuppet(t, site.FilterDir+"/future.so")
	gateway.Apply(h.Filter("bad", "future", `"mended"`))
	h.Get(t, gateway.URL+"/bad").Want(200)
}

func TestAConfigIsMadeOnceAndFreedAfterItsLastRequest(t *testing.T) {
	t.Parallel()
	gateway := puppets(t).Start(t, h.NewBackend(t, "app").Addr)
	other := h.Route("other", `attachments {listener: "site"} rules {matches {path_prefix: "/other"} filters: "other"`+h.To("site")+`}`)
	gateway.Apply(puppet("other"), other)
	gateway.AwaitMetric(4, "cuttle_filter_puppet_configs")
	waiting := h.Dial(t, gateway.Addr).Send(h.Head("GET / HTTP/1.1", "x-a: qh:park sh:mark", "x-b: qh:mark"))
	gateway.AwaitMetric(1, "cuttle_filter_puppet_parked_total")

	// A request holds its own route, and not the rest of the version that it began in.
	gateway.Apply(puppet("other").Removed(), other.Removed())
	gateway.AwaitMetric(3, "cuttle_filter_puppet_configs")

	// The same resource again is no change. Then the filters and the route all change under the request.
	gateway.Apply(puppet("a"))
	gateway.Apply(h.Filter("a", "puppet", `"a/new"`), puppet("b").Removed(),
		h.Route("site", `attachments {listener: "site"} rules {filters: "a"`+h.To("site")+`}`))
	h.Equal(t, "configs", gateway.Metric("cuttle_filter_puppet_configs"), 4)
	h.Equal(t, "a new request", h.Get(t, gateway.URL, "x-a: qh:release sh:mark").Want(200).Header.Get("X-Seen"), "a/new#2")

	response := waiting.Response()
	h.Equal(t, "the old request", response.Header.Get("X-Seen")+" "+response.Echo().Header.Get("X-Seen"), "a#1 b#1")
	gateway.AwaitMetric(2, "cuttle_filter_puppet_configs")
}

func TestAConfigWorksInTheBackgroundAndReportsItsTrouble(t *testing.T) {
	t.Parallel()
	var trouble atomic.Value
	trouble.Store("")
	source := h.Serve(t, "source", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, trouble.Load()) })
	site := h.Filtered(puppet("a", h.Credential("poll", "http://"+source.Addr)))
	site.FilterDir = modules(t)
	gateway := site.Start(t, h.NewBackend(t, "app").Addr)

	trouble.Store("no keys")
	h.Contains(t, "failures", fmt.Sprint(gateway.Stream.AwaitAck(1).Failures), "no keys", "REASON_DEGRADED")
	h.Get(t, gateway.URL).Want(200)
	trouble.Store("")
	h.Equal(t, "failures", len(gateway.Stream.AwaitAck(1).Failures), 0)
}
