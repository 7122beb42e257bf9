package limits

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	h "cuttle.dev/tests/harness"
)

// validate runs `cuttle validate` with caps that only a cost out of all proportion reaches, and
// returns its exit code and what it printed.
func validate(t *testing.T, args ...string) (int, string) {
	t.Helper()
	caps := []string{"--core=0", "--cpu=30", fmt.Sprint("--data=", 1<<30)}
	if h.Sanitized() {
		caps = nil
	}
	result := h.Try(t, "", "prlimit", append(append(caps, h.AgentBinary(), "validate"), args...)...)
	return result.Code, result.Stdout + result.Stderr
}

func wantFault(t *testing.T, message string, args ...string) {
	t.Helper()
	if code, output := validate(t, args...); code != 1 || !strings.Contains(output, message) {
		t.Errorf("exited with %d, want 1 and %q:\n%.1000s", code, message, output)
	}
}

func routeWith(spec string) string {
	return h.GatewayYAML("edge", h.HTTPListener(80)) + h.ObjectYAML("HTTPRoute", "r", spec)
}

func TestManifestPastALimitIsRefusedByItsName(t *testing.T) {
	t.Parallel()
	const size = 8 << 20
	laughs := "a0: &a0 lol\n"
	for i := range 40 {
		laughs += fmt.Sprintf("a%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	for name, c := range map[string]struct{ text, message string }{
		"brackets":             {"a: " + strings.Repeat("[", size), "limit of 100 levels"},
		"dashes":               {strings.Repeat("- ", size/2), "limit of 100 levels"},
		"brackets of JSON":     {`{"a":` + strings.Repeat("[", size/4) + strings.Repeat("]", size/4) + "}", "limit of 100 levels"},
		"one list in brackets": {"a: 1\nb:\n- [" + strings.Repeat("a,", size/2) + "]", ":2: a value on or after this line is over the limit of 1000000"},
		"values":               {strings.Repeat("-\n", 30<<20), "limit of 4000000 values"},
		"values of JSON":       {`{"a":[` + strings.Repeat("1,", 30<<20) + "1]}", "limit of 4000000 values"},
		"aliases of aliases":   {laughs, "limit of 1000000 nodes"},
		"aliases of long text": {"a: &a " + strings.Repeat("a", 1<<20) + "\nb:\n" + strings.Repeat("- *a\n", 10_000), "or 64 MiB"},
		"parents":              {routeWith("parentRefs: [" + each(20_000, "{name: p%d},") + "]"), "has 20000 items, and the limit is 32"},
		"rules":                {routeWith("rules: [" + strings.Repeat("{},", 17) + "]"), "has 17 items, and the limit is 16"},
		"matches":              {routeWith("rules: [" + strings.Repeat("{matches: ["+strings.Repeat("{},", 43)+"]},", 3) + "]"), "has 129 matches, and the limit is 128"},
		"listeners":            {h.GatewayYAML("edge", each(65, "{name: l%d, protocol: HTTP, port: 1%[1]d},")), "has 65 items, and the limit is 64"},
		"regex": {routeWith("parentRefs: [{name: edge}], rules: [{matches: [{path: {type: RegularExpression, value: '" +
			strings.Repeat("a{1000}", 6) + "'}}]}]"), "the limit is 5000"},
	} {
		t.Run(name, func(t *testing.T) {
			wantFault(t, c.message, "--manifests", h.WriteFile(t, t.TempDir(), "a.yaml", c.text))
		})
	}
}

func TestItemsPastAListsLimitAreNotLookedAt(t *testing.T) {
	t.Parallel()
	file := h.WriteFile(t, t.TempDir(), "a.yaml", routeWith("parentRefs: ["+each(32, "{name: p%d},")+"{name: p0}, {colour: red}]"))
	_, output := validate(t, "--manifests", file)
	h.Contains(t, "output", output, "has 34 items, and the limit is 32", " 1 fault")
}

func TestHugeFileIsRefusedUnread(t *testing.T) {
	t.Parallel()
	file := h.WriteFile(t, t.TempDir(), "a.yaml", "")
	h.Must(t, os.Truncate(file, 8<<30)) // a hole, which takes no disk
	wantFault(t, "limit of 64 MiB", "--manifests", file)
	wantFault(t, "limit of 64 MiB", "-c", file)
}

func TestLinkThatNamesItselfTwiceIsRefused(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	h.Must(t, os.Symlink("a/../a", filepath.Join(dir, "a")))
	wantFault(t, "Too many levels of symbolic links", "--manifests", dir)
}

func TestConfigPastALimitIsRefusedByItsName(t *testing.T) {
	t.Setenv("LONG", strings.Repeat("a", 100<<10))
	for name, c := range map[string]struct{ text, message string }{
		"nested.yaml":    {"a: " + strings.Repeat("{a: ", 101), "limit of 100 levels"},
		"nested.toml":    {"a = " + strings.Repeat("[", 900_000), "nested value depth"},
		"values.toml":    {"a = [" + strings.Repeat("1,", 30<<20) + "]", "limit of 1000000 brackets"},
		"dotted.toml":    {strings.Repeat("a.", 1<<20) + "a = 1", "more than 2000 dots"},
		"variables.yaml": {"a: " + strings.Repeat("${LONG}", 20_000), "with its variables replaced, the file is over the limit of 64 MiB"},
	} {
		t.Run(name, func(t *testing.T) { wantFault(t, c.message, "-c", h.WriteFile(t, t.TempDir(), name, c.text)) })
	}
}
