package limits

import (
	"fmt"
	"strings"
	"testing"

	h "cuttle.dev/tests/harness"
)

func script(source string) h.Resource {
	return h.Filter("f", "rhai", fmt.Sprintf(`{"mode": "request", "timeout": "1s", "script": %q}`, source))
}

// startScripted leaves room for the address space of the sandboxes.
func startScripted(t *testing.T, source string) *h.Gateway {
	gateway := startCapped(t, h.Filtered(script(source)), h.NewBackend(t, "app").Addr)
	allow(gateway.Process, 4*headroom)
	return gateway
}

func TestScriptIsLimitedInSizeAndAFunctionInDepth(t *testing.T) {
	gateway := startScripted(t, "1")
	refusal := func(source string) string { return fmt.Sprint(gateway.Offer(script(source)).Failures) }
	gateway.Apply(script(padded(128<<10, "//", "")))
	h.Contains(t, "the failures", refusal(padded(128<<10+1, "//", "")), "is longer than 131072 bytes")

	nested := strings.Repeat("(", 6) + "1" + strings.Repeat(")", 6)
	gateway.Apply(script(nested))
	h.Contains(t, "the failures", refusal("fn f() { "+nested+" }"), "exceeds maximum complexity")
}

func TestScriptsLogLineIsCutTo1KiB(t *testing.T) {
	gateway := startScripted(t, `let s = "z"; s.pad(1023, "z"); log_warn(s + "<>")`)
	h.Get(t, gateway.URL).Want(200)
	gateway.AwaitOutput(strings.Repeat("z", 1023) + "<\n")
}
