// Package process tests the programs as processes: their signals, logs, readiness and admin port.
package process

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"

	h "cuttle.dev/tests/harness"
)

func TestMain(m *testing.M) { h.Main(m) }

// daemon is a server that may hand over to successors, which share its output. They outlive their
// parents, and so become the children of this program, which is process 1 of its namespace.
type daemon struct {
	t *testing.T
	// The one that serves.
	pid int
	// The program is a symbolic link, which a test may repoint.
	program, admin, log string
}

// launch runs binary with an admin port. Its output goes to a file, unless prepare redirects it.
func launch(t *testing.T, prepare func(*exec.Cmd), binary string, args ...string) *daemon {
	t.Helper()
	dir := t.TempDir()
	d := &daemon{t: t, program: filepath.Join(dir, "program"), admin: h.Local(h.NewPort()), log: filepath.Join(dir, "log")}
	d.install(binary)
	output, err := os.OpenFile(d.log, os.O_CREATE|os.O_WRONLY|os.O_APPEND, 0o600)
	h.Must(t, err)
	defer output.Close()
	command := exec.Command(d.program, append(args, "--admin", d.admin)...)
	command.Stdout, command.Stderr = output, output
	command.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if prepare != nil {
		prepare(command)
	}
	h.Must(t, command.Start())
	d.pid = command.Process.Pid
	t.Cleanup(func() {
		_ = syscall.Kill(-command.Process.Pid, syscall.SIGKILL) // the group is usually empty
		if output := d.output(); t.Failed() || strings.Contains(output, "Sanitizer") {
			t.Errorf("output:\n%s", output)
		}
	})
	return d
}

func (d *daemon) install(binary string) {
	d.t.Helper()
	h.Must(d.t, os.Symlink(binary, d.program+".new"))
	h.Must(d.t, os.Rename(d.program+".new", d.program))
}

func (d *daemon) output() string {
	text, _ := os.ReadFile(d.log) // then nothing matches
	return string(text)
}

func (d *daemon) url(path string) string { return "http://" + d.admin + path }

func (d *daemon) signal(signal syscall.Signal) {
	d.t.Helper()
	h.Must(d.t, syscall.Kill(d.pid, signal))
}

// provoke sends a signal, and returns the groups of a pattern once it matches new output.
func (d *daemon) provoke(signal syscall.Signal, pattern string) (groups []string) {
	d.t.Helper()
	seen := len(d.output())
	d.signal(signal)
	h.Eventually(d.t, func() error {
		if groups = regexp.MustCompile(pattern).FindStringSubmatch(d.output()[seen:]); groups == nil {
			return fmt.Errorf("no output matches %q", pattern)
		}
		return nil
	})
	return groups
}

// restart sends SIGUSR2, and returns the old process once the new one has taken over.
func (d *daemon) restart() (old int) {
	d.t.Helper()
	pid, err := strconv.Atoi(d.provoke(syscall.SIGUSR2, `process (\d+) has taken over`)[1])
	h.Must(d.t, err)
	old, d.pid = d.pid, pid
	return old
}

func (d *daemon) awaitExit(pid int) (status syscall.WaitStatus) {
	d.t.Helper()
	h.Eventually(d.t, func() error {
		if ended, err := syscall.Wait4(pid, &status, syscall.WNOHANG, nil); ended != pid {
			return errors.Join(fmt.Errorf("process %d is still running", pid), err)
		}
		return nil
	})
	return status
}

func (d *daemon) awaitCleanExit(pid int) {
	d.t.Helper()
	h.Equal(d.t, "wait status", d.awaitExit(pid), 0)
}

func (d *daemon) stop() {
	d.t.Helper()
	d.signal(syscall.SIGTERM)
	d.awaitCleanExit(d.pid)
}

// site is the files of a `cuttle serve` with one HTTP listener.
type site struct {
	t                            *testing.T
	port                         int
	url, inspect, config, routes string
}

func newSite(t *testing.T, backend string) *site {
	s := &site{t: t, port: h.NewPort(), inspect: h.Local(h.NewPort()), config: t.TempDir(), routes: t.TempDir()}
	s.url = "http://" + h.Local(s.port)
	s.configure("workers: 2", "")
	h.WriteFile(t, s.routes, "gateway.yaml", h.GatewayYAML("edge", h.HTTPListener(s.port)))
	s.route(backend)
	return s
}

func (s *site) configure(gateway, rest string) {
	h.WriteFile(s.t, s.config, "config.yaml", "gateway: {pre_stop_delay: 0s, "+gateway+"}\n"+rest)
}

func (s *site) route(backend string) {
	h.WriteFile(s.t, s.routes, "route.yaml", h.HTTPRouteYAML("web", "edge", "/", "web")+h.ServiceYAML("web", backend))
}

func (s *site) launch(prepare func(*exec.Cmd), args ...string) *daemon {
	s.t.Helper()
	own := []string{"serve", "-c", s.config, "--manifests", s.routes, "--inspect", s.inspect}
	return launch(s.t, prepare, h.AgentBinary(), append(own, args...)...)
}

func (s *site) start(prepare func(*exec.Cmd), args ...string) *daemon {
	s.t.Helper()
	d := s.launch(prepare, args...)
	h.Await(s.t, h.HasStatus(200), d.url("/readyz"))
	return d
}

// startProxy starts a cuttle-proxy that serves a snapshot.
func startProxy(t *testing.T, prepare func(*exec.Cmd), snapshot ...h.Resource) (*daemon, *h.FakeAgent) {
	t.Helper()
	agent := h.NewFakeAgent(t)
	d := launch(t, prepare, h.ProxyBinary(), "--agent", agent.Addr, "--tls-dir", agent.TLSDir, "--workers", "2")
	stream := agent.Accept()
	stream.Send(`epoch: "e" version: 1`, snapshot...)
	stream.AwaitAck(1)
	return d, agent
}

func forwarding(port int, backend, settings string) []h.Resource {
	return []h.Resource{h.Settings(h.QuickStop + settings), h.Listener("site", port, "HTTP", ""),
		h.Forward("site", "site"), h.Cluster("site", ""), h.Endpoints("site", backend)}
}

// launchOperator runs an operator whose API server is down.
func launchOperator(t *testing.T, prepare func(*exec.Cmd)) *daemon {
	t.Helper()
	kubeconfig := h.WriteFile(t, t.TempDir(), "kubeconfig", fmt.Sprintf(`{current-context: c,
  contexts: [{name: c, context: {cluster: c, user: u}}], users: [{name: u, user: {token: t}}],
  clusters: [{name: c, cluster: {server: "https://%s"}}]}`, h.Local(h.NewPort())))
	d := launch(t, prepare, h.AgentBinary(), "operator", "--kubeconfig", kubeconfig)
	h.Await(t, h.HasStatus(200), d.url("/livez"))
	return d
}
