package docs

import (
	"cmp"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	h "cuttle.dev/tests/harness"
)

const (
	agentReady = "http://127.0.0.1:9901/readyz"
	proxyReady = "http://127.0.0.1:9904/readyz"
)

// The pages take turns, since their commands use the default ports.
func TestEachPageWorksAsWritten(t *testing.T) {
	for _, port := range []int{3000, 3001} {
		h.NewBackendWith(t, fmt.Sprint(port), h.BackendOptions{Addr: h.Local(port)})
	}
	cluster := h.StartKubernetes(t)
	cluster.InstallGatewayAPI("standard", "gatewayclasses", "gateways")
	home := newHome(t, cluster)

	for _, p := range readManual(t) {
		t.Run(p.path, func(t *testing.T) {
			r := newReader(t, home)
			for _, b := range p.blocks {
				r.follow(b)
			}
			r.validateManifests(p)
			if p.path == "docs/guides/filters.md" {
				echo := h.Get(t, "http://127.0.0.1:8080", "X-Tenant: blue").Echo()
				h.Equal(t, "what the filter tells the backend", echo.Header.Get("X-Account"), "blue")
			}
		})
	}
}

// newHome returns a home folder with the programs in bin, the release's headers in include, and
// the cluster's kubeconfig.
func newHome(t *testing.T, cluster *h.Kubernetes) string {
	home := t.TempDir()
	for name, target := range map[string]string{
		"bin/cuttle":              h.AgentBinary(),
		"bin/cuttle-proxy":        h.ProxyBinary(),
		"bin/helm":                h.Helm(t),
		"include/cuttle_filter.h": h.InCheckout("filters/abi/cuttle_filter.h"),
		"include/cuttle_sdk.h":    h.InCheckout("filters/sdk/cuttle_sdk.h"),
		".kube/config":            cluster.Kubeconfig,
	} {
		symlink(t, target, filepath.Join(home, name))
	}
	return home
}

func symlink(t *testing.T, target, name string) {
	t.Helper()
	h.Must(t, os.MkdirAll(filepath.Dir(name), 0o700))
	h.Must(t, os.Symlink(target, name))
}

// reader follows one page from top to bottom, in a folder of its own.
type reader struct {
	t         *testing.T
	home, dir string
	agent     *h.Process
	// The files and folders that hold the page's manifests.
	manifests []string
}

// The folder starts with testdata, which is what the manual supposes its reader to have.
func newReader(t *testing.T, home string) *reader {
	r := &reader{t: t, home: home, dir: t.TempDir()}
	h.Run(t, "cp", "--recursive", "--dereference", h.InCheckout("tests/integration/docs/testdata")+"/.", r.dir)
	h.Run(t, "env", "--chdir", h.InCheckout("."), "cp", "--recursive", "--dereference", "--parents",
		"deploy/crds", "deploy/examples", "deploy/manifests", r.dir)
	chart, err := filepath.Abs(h.Chart())
	h.Must(t, err)
	symlink(t, chart, filepath.Join(r.dir, "deploy/helm/cuttle"))
	return r
}

func (r *reader) follow(b block) {
	file := cmp.Or(b.marks["file"], strings.NewReplacer("/", "-", ":", "-").Replace(b.place)+"."+b.language)
	h.WriteFile(r.t, r.dir, file, b.text)
	switch {
	case b.marks["needs"] != "":
		r.checkWithoutRunning(b)
	case b.language == "sh" || b.language == "console":
		if b.marks["with"] == "agent" && r.agent == nil {
			r.run(b, command{line: "cuttle serve --manifests routes/"})
		}
		for _, c := range b.commands() {
			r.run(b, c)
		}
	case b.language != "yaml":
	case b.marks["for"] == "helm":
		h.RenderChart(r.t, b.text)
	case strings.HasPrefix(b.text, "apiVersion:"):
		if top, _, _ := strings.Cut(file, "/"); !slices.Contains(r.manifests, top) {
			r.manifests = append(r.manifests, top)
		}
	default:
		r.validate(b.place, "-c", file)
	}
}

// validateManifests checks the page's together, with those that it names but does not show.
func (r *reader) validateManifests(p page) {
	if len(r.manifests) == 0 {
		return
	}
	given := "given/" + strings.TrimSuffix(filepath.Base(p.path), ".md") + ".yaml"
	if _, err := os.Stat(filepath.Join(r.dir, given)); err == nil {
		r.manifests = append(r.manifests, given)
	}
	h.Must(r.t, os.MkdirAll(filepath.Join(r.dir, "modules"), 0o700))
	r.validate(p.path, slices.Concat([]string{"-c", "config.yaml", "--filter-dir", "modules", "--manifests"}, r.manifests)...)
}

// The exit code is not enough: a warning, or an object that is passed over, is a mistake here too.
func (r *reader) validate(place string, args ...string) {
	result := h.Try(r.t, "", "env", r.shell("cuttle validate "+strings.Join(args, " "))...)
	if !regexp.MustCompile(`^[^\n]*: no faults\.\n$`).MatchString(result.Stdout) {
		r.t.Errorf("%s: cuttle validate says:\n%s%s", place, result.Stdout, result.Stderr)
	}
}

var programOfOurs = regexp.MustCompile(`(?:^| )((?:tools|bench|tests|\.ci)/[\w/-]+)`)

func (r *reader) checkWithoutRunning(b block) {
	r.t.Logf("%s is not run: it needs %s", b.place, b.marks["needs"])
	for _, c := range b.commands() {
		if result := h.Try(r.t, c.line, "bash", "-n"); result.Code != 0 {
			r.t.Errorf("%s: %s", b.place, result.Stderr)
		}
		if match := programOfOurs.FindStringSubmatch(c.line); match != nil && !inSource(r.t, match[1]) {
			r.t.Errorf("%s: there is no %s", b.place, match[1])
		}
	}
}

// shell returns the arguments with which env runs a line.
func (r *reader) shell(line string) []string {
	return []string{
		"--chdir", r.dir, "HOME=" + r.home, "PATH=" + r.home + "/bin:" + os.Getenv("PATH"),
		"CUTTLE_INCLUDE=" + r.home + "/include", "JWT_SECRET=" + strings.Repeat("secret", 8),
		"bash", "-euo", "pipefail", "-c", line,
	}
}

// A program that does not end goes on as if in another terminal, until the page's end or the next agent.
func (r *reader) run(b block, c command) {
	line := strings.Replace(strings.TrimSpace(c.line), "tools/bazel run //agent --", "cuttle", 1)
	switch {
	case strings.HasPrefix(line, "cuttle serve"):
		if r.agent != nil {
			r.agent.Kill()
		}
		r.agent = r.start(line)
		r.agent.AwaitOutput("admin listening")
		h.Await(r.t, h.HasStatus(http.StatusOK), agentReady)
	case strings.HasPrefix(line, "cuttle-proxy"):
		r.start(line).AwaitOutput("admin listening")
		h.Await(r.t, h.HasStatus(http.StatusOK), proxyReady)
	case strings.Contains(line, "Inspect/Watch"):
		r.start(line).AwaitOutput(`"resources"`)
	case strings.HasPrefix(line, "curl"):
		// Unlike a person, the test can be quicker than a reload or a DNS answer.
		h.Eventually(r.t, func() error { return r.finish(b, line, c.output) })
	default:
		h.Must(r.t, r.finish(b, line, c.output))
	}
}

func (r *reader) finish(b block, line, output string) error {
	result := h.Try(r.t, "", "env", r.shell(line)...)
	if fmt.Sprint(result.Code) != cmp.Or(b.marks["exit"], "0") || b.language == "console" && result.Stdout != output {
		return fmt.Errorf("%s: %s\nexits with %d, and prints:\n%s%s", b.place, line, result.Code, result.Stdout, result.Stderr)
	}
	return nil
}

func (r *reader) start(line string) *h.Process {
	process := h.StartCommand(r.t, exec.Command("env", r.shell("exec "+strings.TrimSuffix(line, "&"))...))
	r.t.Cleanup(process.Kill) // A drain would take the default 5 s.
	return process
}
