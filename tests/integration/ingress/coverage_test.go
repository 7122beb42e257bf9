package ingress

import (
	"embed"
	"os"
	"regexp"
	"strings"
	"testing"

	h "cuttle.dev/tests/harness"
)

//go:embed *_test.go
var sources embed.FS

// The names in the first column of the tables, which are generated from the code.
func namesIn(tables string) (names []string) {
	for _, cell := range regexp.MustCompile(`(?m)^\| (.*?) \|`).FindAllStringSubmatch(tables, -1) {
		for _, name := range regexp.MustCompile("`(.*?)`").FindAllStringSubmatch(cell[1], -1) {
			names = append(names, name[1])
		}
	}
	return names
}

func TestEveryAnnotationIsListedAndEachThatIsHonouredHasATest(t *testing.T) {
	page, err := os.ReadFile(h.InCheckout("docs/reference/ingress-options.md"))
	h.Must(t, err)
	annotations, _, _ := strings.Cut(string(page), "## The ConfigMap")
	accepted, _, _ := strings.Cut(annotations, "### Not supported")
	honoured, _, _ := strings.Cut(annotations, "### Accepted, with nothing to do")

	distinct := map[string]bool{}
	for _, name := range namesIn(annotations) {
		if distinct[name] {
			t.Errorf("%s is listed twice", name)
		}
		distinct[name] = true
	}
	h.Equal(t, "annotations of ingress-nginx v1.15.1", len(distinct), 138)
	if count := len(namesIn(accepted)); count < 115 {
		t.Errorf("only %d annotations are honoured", count)
	}

	files, err := sources.ReadDir(".")
	h.Must(t, err)
	var tests strings.Builder
	for _, file := range files {
		text, err := sources.ReadFile(file.Name())
		h.Must(t, err)
		tests.Write(text)
	}
	for _, name := range namesIn(honoured) {
		if !strings.Contains(tests.String(), `"`+name+`"`) {
			t.Errorf("no test sets %s", name)
		}
	}
}
