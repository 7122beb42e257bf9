package limits

import (
	"fmt"
	"path/filepath"
	"testing"

	h "cuttle.dev/tests/harness"
)

func TestModuleIsToldWhenItHasHadAllThatItMay(t *testing.T) {
	dir := t.TempDir()
	for id, state := range map[string]int{"greedy": 4096, "fat": 4097} {
		h.Run(t, "cc", "-shared", "-fPIC", fmt.Sprint("-DSTATE_SIZE=", state), "-I", h.InCheckout("filters/abi"),
			h.InCheckout("tests/integration/limits/testdata/greedy.c"), "-o", filepath.Join(dir, id+".so"))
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
