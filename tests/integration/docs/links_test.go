package docs

import (
	"os"
	"path"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	h "cuttle.dev/tests/harness"
)

var (
	link        = regexp.MustCompile(`\]\(([^)#]*)(?:#([^)]*))?\)`)
	heading     = regexp.MustCompile(`(?m)^#+ (.*)$`)
	punctuation = regexp.MustCompile(`[^\w -]`)
)

// inSource tells whether the source tree has a file or folder. The manual may name any, so this
// looks past the links that Bazel has made to the test's own data.
func inSource(t *testing.T, name string) bool {
	t.Helper()
	readme, err := filepath.EvalSymlinks(h.InCheckout("README.md"))
	h.Must(t, err)
	_, err = os.Stat(filepath.Join(filepath.Dir(readme), name))
	return err == nil
}

func TestLinksLeadSomewhereAndTheReadmeListsEveryPage(t *testing.T) {
	pages := readManual(t)
	anchors, listed := map[string]bool{}, map[string]bool{}
	for _, p := range pages {
		for _, match := range heading.FindAllStringSubmatch(p.prose, -1) {
			words := punctuation.ReplaceAllString(strings.ToLower(match[1]), "")
			anchors[p.path+"#"+strings.ReplaceAll(words, " ", "-")] = true
		}
	}
	for _, p := range pages {
		for _, match := range link.FindAllStringSubmatch(p.prose, -1) {
			target, anchor := p.path, match[2]
			if strings.HasPrefix(match[1], "https://") {
				continue
			} else if match[1] != "" {
				target = path.Join(path.Dir(p.path), match[1])
			}
			if !inSource(t, target) || anchor != "" && !anchors[target+"#"+anchor] {
				t.Errorf("%s: %s leads nowhere", p.path, match[0][1:])
			}
			listed[target] = listed[target] || p.path == "README.md"
		}
	}
	for _, p := range pages {
		if strings.HasPrefix(p.path, "docs/") && !listed[p.path] {
			t.Errorf("README.md has no link to %s", p.path)
		}
	}
}
