package ingress

import (
	"testing"

	h "cuttle.dev/tests/harness"
)

func TestExactWinsAndThenTheLongestPrefixOfWholeSegments(t *testing.T) {
	t.Parallel()
	yaml := ""
	for _, name := range []string{"short", "long", "exact"} {
		yaml += h.ServiceYAML(name, h.NewBackend(t, name).Addr)
	}
	s := serve(t, yaml+
		h.Ingress{Name: "a", Host: "shop.test", Paths: []string{"/a short", "=/a/b exact"}}.YAML()+
		h.Ingress{Name: "b", Host: "shop.test", Paths: []string{"/a/b long"}}.YAML())
	for path, backend := range map[string]string{"/a": "short", "/a/bc": "short", "/a/b": "exact", "/a/b/": "long", "/a/b/c": "long"} {
		h.Must(t, h.ServedBy(backend)(s.get("http://shop.test"+path), nil))
	}
	s.get("http://shop.test/ab").Want(404)
	s.get("http://shop.test/A").Want(404)
}
