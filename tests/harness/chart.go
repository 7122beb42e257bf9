package harness

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// Chart is the path of the Helm chart. Under Bazel the test needs `chart = True`.
func Chart() string {
	return cmp.Or(os.Getenv("CUTTLE_CHART"), filepath.Join(checkout(), "deploy/helm/cuttle"))
}

// Helm is the path of the pinned helm.
func Helm(t testing.TB) string {
	if path := os.Getenv("CUTTLE_HELM"); path != "" {
		return path
	}
	return strings.TrimSpace(Run(t, filepath.Join(checkout(), "tools/env"), "helm")) + "/bin/helm"
}

// TryRenderChart renders the release "cuttle" in cuttle-system, with values in YAML.
func TryRenderChart(t testing.TB, values string, args ...string) Result {
	t.Helper()
	own := []string{"template", "cuttle", Chart(), "--namespace", "cuttle-system", "--values", "-"}
	return Try(t, values, Helm(t), append(own, args...)...)
}

// RenderChart is TryRenderChart for values that must be accepted.
func RenderChart(t testing.TB, values string, args ...string) string {
	t.Helper()
	result := TryRenderChart(t, values, args...)
	if result.Code != 0 {
		t.Fatalf("the chart refuses %s: %s", values, result.Stderr)
	}
	return result.Stdout
}

// ChartRBAC returns the accounts, roles and bindings that the chart installs with these values. The
// agent's account is "cuttle" and the operator's "cuttle-operator".
func ChartRBAC(t testing.TB, values string) (yaml string) {
	t.Helper()
	for document := range strings.SplitSeq(RenderChart(t, values), "---\n") {
		if strings.Contains(document, "-rbac.yaml\n") {
			yaml += "---\n" + document
		}
	}
	return yaml
}
