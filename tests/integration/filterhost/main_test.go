// Package filterhost tests the filter ABI with modules that the system's compiler builds.
package filterhost

import (
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"testing"

	h "cuttle.dev/tests/harness"
)

func TestMain(m *testing.M) {
	h.ServeHTTP3Too()
	h.Main(m)
}

// buildPuppet builds testdata/puppet.c against the frozen header of version 1. So every test here
// also shows that a module from the first release still works.
func buildPuppet(t testing.TB, output string, flags ...string) {
	testdata := h.InCheckout("tests/integration/filterhost/testdata")
	h.Run(t, "cc", append(flags, "-shared", "-fPIC", "-pthread", "-I", testdata+"/v1", testdata+"/puppet.c", "-o", output)...)
}

var built struct {
	sync.Once
	module []byte
}

// modules returns a new folder that holds puppet.so.
func modules(t testing.TB) string {
	path := filepath.Join(t.TempDir(), "puppet.so")
	built.Do(func() {
		buildPuppet(t, path)
		built.module, _ = os.ReadFile(path)
	})
	h.Must(t, os.WriteFile(path, built.module, 0o755))
	return filepath.Dir(path)
}

// puppet returns a filter that takes its orders from the header x-NAME.
func puppet(name string, fields ...string) h.Resource {
	return h.Filter(name, "puppet", fmt.Sprintf("%q", name), fields...)
}

// puppets returns a site with the puppets a, b and c.
func puppets(t testing.TB, fields ...string) h.Site {
	site := h.Filtered(puppet("a", fields...), puppet("b", fields...), puppet("c", fields...))
	site.FilterDir = modules(t)
	return site
}

func eachVersion(t *testing.T, test func(*testing.T, *h.Client)) {
	for _, version := range h.AllVersions {
		t.Run(version.Name(), func(t *testing.T) { test(t, h.NewClient(t, h.ClientOptions{Version: version})) })
	}
}
