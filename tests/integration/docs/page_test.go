// Package docs runs the manual's commands, validates its YAML and follows its links.
// docs/internals/contributing.md lists what a code block's first line may say.
package docs

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	h "cuttle.dev/tests/harness"
)

func TestMain(m *testing.M) { h.Main(m) }

type page struct {
	// From the root of the checkout.
	path string
	// All but the blocks.
	prose  string
	blocks []block
}

// block is a fenced one, such as "```yaml file=site/app.yaml".
type block struct {
	// "docs/guides/page.md:12".
	place          string
	language, text string
	marks          map[string]string
}

var (
	fence      = regexp.MustCompile("(?ms)^ *```([^\n]*)\n(.*?)^ *```$")
	knownMarks = regexp.MustCompile(`^(file=\S+|for=helm|with=agent|exit=1|needs=(bazel|docker|node))$`)
	// Any other might be a command or a manifest that no test would look at.
	knownLanguages = regexp.MustCompile(`^(sh|console|yaml|json|c|cpp|go|rust|text|)$`)
)

func readManual(t *testing.T) (pages []page) {
	t.Helper()
	files, _ := filepath.Glob(h.InCheckout("docs/*/*.md"))
	paths := []string{"README.md", "tests/cluster/README.md"}
	for _, file := range files {
		paths = append(paths, filepath.Join("docs", filepath.Base(filepath.Dir(file)), filepath.Base(file)))
	}
	for _, path := range paths {
		content, err := os.ReadFile(h.InCheckout(path))
		h.Must(t, err)
		pages = append(pages, parsePage(t, path, string(content)))
	}
	return pages
}

func parsePage(t *testing.T, path, text string) page {
	t.Helper()
	p := page{path: path, prose: fence.ReplaceAllString(text, "")}
	for _, at := range fence.FindAllStringSubmatchIndex(text, -1) {
		language, marks, _ := strings.Cut(text[at[2]:at[3]], " ")
		place := fmt.Sprintf("%s:%d", path, 1+strings.Count(text[:at[0]], "\n"))
		b := block{place, language, text[at[4]:at[5]], map[string]string{}}
		if !knownLanguages.MatchString(language) {
			t.Fatalf("%s: the language must match %s", place, knownLanguages)
		}
		for mark := range strings.FieldsSeq(marks) {
			if !knownMarks.MatchString(mark) {
				t.Fatalf("%s: %q must match %s", place, mark, knownMarks)
			}
			name, value, _ := strings.Cut(mark, "=")
			b.marks[name] = value
		}
		p.blocks = append(p.blocks, b)
	}
	return p
}

type command struct {
	line string
	// In a console block, what follows it.
	output string
}

// commands splits a block of the language sh or console.
func (b block) commands() (commands []command) {
	continued, inDocument := false, false
	for line := range strings.Lines(b.text) {
		switch {
		case continued || inDocument:
			commands[len(commands)-1].line += line
		case b.language == "console" && !strings.HasPrefix(line, "$ "):
			commands[len(commands)-1].output += line
			continue
		case strings.TrimSpace(line) != "":
			commands = append(commands, command{line: strings.TrimPrefix(line, "$ ")})
		}
		continued = strings.HasSuffix(line, "\\\n")
		inDocument = strings.HasSuffix(line, "<<END\n") || inDocument && line != "END\n"
	}
	return commands
}
