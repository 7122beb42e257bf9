package isolation

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	h "cuttle.dev/tests/harness"
)

// childOf waits until a process has a child, and returns its id.
func childOf(t *testing.T, parent int) (child int) {
	t.Helper()
	h.Eventually(t, func() error {
		files, _ := filepath.Glob("/proc/[0-9]*/status")
		for _, file := range files {
			if status, _ := os.ReadFile(file); strings.Contains(string(status), fmt.Sprintf("\nPPid:\t%d\n", parent)) {
				child, _ = strconv.Atoi(filepath.Base(filepath.Dir(file)))
				return nil
			}
		}
		return errors.New("there is no child")
	})
	return child
}

func TestTheSupervisorOutlivesWhateverEndsTheAgent(t *testing.T) {
	s := newSite(t)
	plain := func(name string) string { return h.HTTPRouteYAML("shop/"+name, "edge", "/"+name, "web") }
	s.write("first", plain("first"))
	proxy, flags := s.startProxy()
	signals := []syscall.Signal{syscall.SIGKILL, syscall.SIGSEGV, syscall.SIGTERM, syscall.SIGSTOP, syscall.SIGKILL}
	patience := "8"
	if h.Sanitized() {
		signals[1] = syscall.SIGKILL // or it would report
		patience = "25"              // an agent must start within it
	}
	supervisor := h.StartAgent(t, slices.Concat(s.args(), flags, []string{"--supervise", "--liveness-seconds", patience})...)
	proxy.AwaitProbe("/readyz", http.StatusOK)
	load := h.StartHTTPLoad(t, "POST", s.url("shop/first"), h.ClientOptions{})

	for i, signal := range signals {
		h.Must(t, syscall.Kill(childOf(t, supervisor.PID()), signal))
		h.Eventually(t, func() error {
			if starts := strings.Count(supervisor.Output(), "admin listening"); starts < i+2 {
				return fmt.Errorf("no agent has started since %v", signal)
			}
			return nil
		})
		name := fmt.Sprint("new-", i)
		s.write(name, plain(name))
		h.Await(t, h.ServedBy("shop"), s.url("shop/"+name))
		h.Equal(t, "the proxy's readiness", proxy.Probe("/readyz"), http.StatusOK)
	}
	load.Stop()
	h.Equal(t, "restarts", supervisor.Metric("cuttle_agent_restarts_total"), float64(len(signals)))
	h.Contains(t, "the log", supervisor.Output(), "died of signal 9", "exited with 0", "has not answered")

	supervisor.Stop()
	h.Equal(t, "drains, of which the last is for the supervisor's SIGTERM", strings.Count(supervisor.Output(), "draining"), 2)
}

func TestOnlyAnAgentThatLastsPassesItsStartupProbe(t *testing.T) {
	for seconds, want := range map[string]int{"1": http.StatusOK, "3600": http.StatusServiceUnavailable} {
		t.Run(seconds, func(t *testing.T) {
			s := newSite(t)
			proxy, flags := s.startProxy()
			supervisor := h.LaunchAgent(t, slices.Concat(s.args(), flags, []string{"--supervise", "--startup-seconds", seconds})...)
			proxy.AwaitProbe("/readyz", http.StatusOK)
			supervisor.AwaitProbe("/readyz", http.StatusOK)
			supervisor.AwaitProbe("/startupz", want)
		})
	}
}

func TestAProxyIsNotReadyWhileNoAgentCanStart(t *testing.T) {
	s := newSite(t)
	proxy, flags := s.startProxy()
	dir := t.TempDir()
	config := h.WriteFile(t, dir, "config.yaml", "gateway: [")
	supervisor := h.LaunchAgent(t, slices.Concat(s.args(), flags, []string{"--supervise", "-c", config})...)
	supervisor.AwaitOutput("exited with 1")
	proxy.AwaitProbe("/readyz", http.StatusServiceUnavailable)

	h.WriteFile(t, dir, "config.yaml", "# mended\n")
	proxy.AwaitProbe("/readyz", http.StatusOK)
}

func TestTheSupervisorActsBeforeTheOOMKiller(t *testing.T) {
	s := newSite(t)
	supervisor := h.Start(t, "env", "CUTTLE_MEMORY_LIMIT=1000000", h.AgentBinary(), "serve", "--supervise", "--manifests", s.dir, "--proxy", "external",
		"--tls-dir", t.TempDir(), "--admin", h.Local(h.NewPort()), "--inspect", h.Local(h.NewPort()), "--discovery", h.Local(h.NewPort()))
	h.Eventually(t, func() error {
		if strings.Count(supervisor.Output(), "of its memory limit") < 2 {
			return errors.New("two agents have yet to be killed")
		}
		return nil
	})
	// Its exit code is the agent's, if one is running.
	supervisor.Signal(syscall.SIGTERM)
	supervisor.Wait()
}

func TestSupervisingNeedsAProxyOfItsOwn(t *testing.T) {
	result := h.Try(t, "", h.AgentBinary(), "serve", "--supervise", "--manifests", t.TempDir())
	h.Equal(t, "the exit code", result.Code, 2)
	h.Contains(t, "the refusal", result.Stderr, "--proxy external")
}
