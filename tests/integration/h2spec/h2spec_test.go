// Package h2spec runs h2spec, the conformance suite of HTTP/2 and HPACK, against the proxy.
package h2spec

import (
	"fmt"
	"io"
	"net/http"
	"slices"
	"testing"

	h "cuttle.dev/tests/harness"
	"github.com/summerwind/h2spec/config"
	"github.com/summerwind/h2spec/generic"
	"github.com/summerwind/h2spec/hpack"
	"github.com/summerwind/h2spec/http2"
	"github.com/summerwind/h2spec/spec"
)

func TestMain(m *testing.M) { h.Main(m) }

// failures runs all 146 cases of the strict suite, and returns the errors by case.
func failures(t *testing.T, site h.Site) map[string]error {
	t.Parallel()
	backend := h.Serve(t, "page", func(w http.ResponseWriter, r *http.Request) {
		io.Copy(io.Discard, r.Body)
		io.WriteString(w, "Some cases need a body of several bytes.")
	})
	options := &config.Config{Host: "127.0.0.1", Port: site.Start(t, backend.Addr).Port, Path: "/", Strict: true,
		TLS: site.Cert != nil, Insecure: true, Timeout: h.Patience, MaxHeaderLen: 4000}

	failed, cases := map[string]error{}, 0
	var run func(groups ...*spec.TestGroup)
	run = func(groups ...*spec.TestGroup) {
		for _, group := range groups {
			for i, c := range slices.Concat(group.Tests, group.StrictTests) {
				conn, err := spec.Dial(options)
				h.Must(t, err)
				// A case that skips itself returns an error too.
				if err := c.Run(options, conn); err != nil {
					failed[fmt.Sprintf("%s/%d", group.ID(), i+1)] = fmt.Errorf("%s: %w", c.Desc, err)
				}
				conn.Close()
				cases++
			}
			run(group.Groups...)
		}
	}
	run(generic.Spec(), http2.Spec(), hpack.Spec())
	h.Equal(t, "cases", cases, 146)
	return failed
}

func TestAllPassOverTLS(t *testing.T) {
	for id, err := range failures(t, h.Site{Cert: h.NewCA(t).Issue("127.0.0.1")}) {
		t.Errorf("%s: %v", id, err)
	}
}

func TestAllButOnePassInPlainText(t *testing.T) {
	// Without ALPN, whatever is not HTTP/2's preface is HTTP/1, and gets its 400.
	const invalidPreface = "http2/3.5/2"
	for id, err := range failures(t, h.Site{}) {
		if id != invalidPreface {
			t.Errorf("%s: %v", id, err)
		}
	}
}
