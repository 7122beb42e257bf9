package filterhost

import (
	"testing"

	h "cuttle.dev/tests/harness"
)

func TestARuleGetsBackAllButWhatItsListenerStillWithholds(t *testing.T) {
	t.Parallel()
	site := h.Filtered(h.Filter("hide", "credentials", `{"headers": ["x-later"]}`), h.Filter("restore", "credentials", `{"restore": true}`))
	site.Listener = "has_filters: true"
	site.Others = append(site.Others, h.Filter("swap", "credentials", `{"restore": true, "headers": ["x-own"]}`),
		h.Route("before", `pre_routing: true attachments {listener: "site"} rules {filters: ["hide", "swap"]}`))
	header := h.Get(t, site.Start(t, h.NewBackend(t, "app").Addr).URL, "X-Later: key", "X-Own: key").Echo().Header
	h.Equal(t, "the two keys", []string{header.Get("X-Later"), header.Get("X-Own")}, []string{"key", ""})
}
