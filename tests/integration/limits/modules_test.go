package limits

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	h "cuttle.dev/tests/harness"
)

func compile(t *testing.T, source, module string, flags ...string) {
	h.Run(t, "cc", append(flags, "-shared", "-fPIC", "-I", h.InCheckout("filters/abi"),
		h.InCheckout("tests/integration/limits/testdata/"+source), "-o", module)...)
}

// startCallouts runs callout.c, which sends requests to this port.
func startCallouts(t *testing.T, port int, others ...h.Resource) *h.Gateway {
	site := h.Filtered(h.Filter("f", "callout", fmt.Sprint(port)))
	site.Others, site.FilterDir = append(site.Others, others...), t.TempDir()
	compile(t, "callout.c", filepath.Join(site.FilterDir, "callout.so"))
	return startCapped(t, site)
}

func TestModuleIsToldWhenItHasHadAllThatItMay(t *testing.T) {
	dir := t.TempDir()
	for id, state := range map[string]int{"greedy": 4096, "fat": 4097} {
		compile(t, "greedy.c", filepath.Join(dir, id+".so"), fmt.Sprint("-DSTATE_SIZE=", state))
	}
	backend := h.NewBackend(t, "app")
	site := h.Filtered(h.Filter("f", "greedy", "{}"))
	site.FilterDir = dir
	gateway := startCapped(t, site, backend.Addr)
	// Host is the 512th field, which a filter does not see.
	got := h.Dial(t, gateway.Addr).Get("/", "X-URL: http://"+backend.Addr).Want(200).Body
	h.Equal(t, "what it got", got, "1024 metrics, 16 calls, 511 fields")

	// Each rule's filter sends the request on to the next rule.
	var rules string
	var filters []h.Resource
	for i := range 9 {
		rules += fmt.Sprintf(`rules {matches {exact_path: "/%d"} filters: "hop%[1]d" %s} `, i, h.To("site"))
		filters = append(filters, h.Filter(fmt.Sprint("hop", i), "greedy", fmt.Sprintf(`"/%d"`, i+1)))
	}
	rules += `rules {matches {exact_path: "/9"} ` + h.To("site") + "}"
	gateway.Apply(append(filters, h.Route("hops", `attachments {listener: "site"} `+rules))...)
	h.Equal(t, "the path after 8 hops", h.Get(t, gateway.URL+"/1").Echo().URI, "/9")
	h.Get(t, gateway.URL+"/0").Want(500)

	h.Contains(t, "the failures", fmt.Sprint(gateway.Offer(h.Filter("f", "fat", "{}")).Failures), "`state_size` is over 4096")
}

func TestCallOutsAnswerIsLimitedTo1MiB(t *testing.T) {
	service := h.Listen(t)
	gateway := startCallouts(t, 0)
	call := func(answer func(server *h.Conn)) string {
		client := h.Dial(t, gateway.Addr).Send(get, "X-URL: http://"+service.Addr, "\r\n\r\n")
		server := service.Accept()
		server.Head()
		answer(server)
		return client.Response().Want(200).Body
	}
	sized := func(size int) func(*h.Conn) {
		return func(server *h.Conn) { server.Send(h.OK(strings.Repeat("a", size), "Connection: close")) }
	}
	const refusal = "the answer is too long"
	h.Equal(t, "at the limit", call(sized(1<<20)), "1048576 bytes")
	h.Equal(t, "past it", call(sized(1<<20+1)), refusal)
	h.Equal(t, "without end", call(func(server *h.Conn) { flood(server, h.Head("HTTP/1.1 200 OK"), "a") }), refusal)
}
