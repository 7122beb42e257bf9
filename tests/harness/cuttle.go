package harness

import (
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// Server is a running `cuttle serve` or cuttle-proxy.
type Server struct {
	*Process
	// Addresses. cuttle-proxy has no Inspect.
	Admin, Inspect string
}

// LaunchAgent runs `cuttle serve` with ports of its own, two workers and no pre-stop delay, unless
// args say otherwise.
func LaunchAgent(t testing.TB, args ...string) *Server {
	t.Helper()
	s := &Server{Admin: Local(NewPort()), Inspect: Local(NewPort())}
	config := WriteFile(t, t.TempDir(), "quick-stop.yaml", "gateway:\n  pre_stop_delay: 0s\n  shutdown_timeout: 2s\n")
	own := []string{"serve", "-c", config, "--admin", s.Admin, "--inspect", s.Inspect}
	s.Process = Start(t, AgentBinary(), slices.Concat(own, withWorkers(args))...)
	return s
}

// StartAgent is LaunchAgent, and waits until the agent is ready.
func StartAgent(t testing.TB, args ...string) *Server {
	t.Helper()
	s := LaunchAgent(t, args...)
	s.AwaitProbe("/readyz", http.StatusOK)
	return s
}

// LaunchProxy runs cuttle-proxy with an admin port of its own and two workers, unless args say
// otherwise.
func LaunchProxy(t testing.TB, agent, tlsDir string, args ...string) *Server {
	t.Helper()
	return launchProxy(t, nil, agent, tlsDir, args)
}

// LaunchLimitedProxy is LaunchProxy with a limit on open descriptors, soft and hard.
func LaunchLimitedProxy(t testing.TB, descriptors int, agent, tlsDir string) *Server {
	t.Helper()
	return launchProxy(t, []string{"prlimit", fmt.Sprint("--nofile=", descriptors)}, agent, tlsDir, nil)
}

func launchProxy(t testing.TB, wrapper []string, agent, tlsDir string, args []string) *Server {
	t.Helper()
	s := &Server{Admin: Local(NewPort())}
	own := []string{ProxyBinary(), "--agent", agent, "--tls-dir", tlsDir, "--admin", s.Admin}
	command := slices.Concat(wrapper, own, withWorkers(args))
	s.Process = Start(t, command[0], command[1:]...)
	return s
}

func withWorkers(args []string) []string {
	if slices.Contains(args, "--workers") || slices.Contains(args, "external") {
		return args
	}
	return append(slices.Clone(args), "--workers", "2")
}

// Pair is an agent and its proxy, as two processes.
type Pair struct {
	Agent, Proxy      *Server
	Discovery, TLSDir string

	t    testing.TB
	args []string
}

// StartPair runs `cuttle serve --proxy external` with args, and a cuttle-proxy that dials it. It
// waits until both are ready.
func StartPair(t testing.TB, args ...string) *Pair {
	t.Helper()
	p := &Pair{Discovery: Local(NewPort()), TLSDir: t.TempDir(), t: t}
	p.args = append(slices.Clone(args), "--proxy", "external", "--discovery", p.Discovery, "--tls-dir", p.TLSDir)
	p.StartAgent()
	p.Proxy = LaunchProxy(t, p.Discovery, p.TLSDir)
	p.Proxy.AwaitProbe("/readyz", http.StatusOK)
	return p
}

// StartAgent starts the pair's agent again, after it was stopped or killed.
func (p *Pair) StartAgent() {
	p.t.Helper()
	p.Agent = StartAgent(p.t, p.args...)
}

// Probe returns the status with which the admin port answers a path.
func (s *Server) Probe(path string) int {
	s.t.Helper()
	return Get(s.t, "http://"+s.Admin+path).Status
}

// AwaitProbe waits until the admin port answers a path with a status.
func (s *Server) AwaitProbe(path string, status int) {
	s.t.Helper()
	s.await(func() error { return HasStatus(status)(oneShot.Try("GET", "http://"+s.Admin+path, "")) })
}

// Metrics returns the text of /metrics.
func (s *Server) Metrics() string {
	s.t.Helper()
	return Get(s.t, "http://"+s.Admin+"/metrics").Want(http.StatusOK).Body
}

// CallInspect calls a method of cuttle.v1.Inspect with grpcurl, and returns the JSON.
func (s *Server) CallInspect(method string) string {
	s.t.Helper()
	return Run(s.t, "grpcurl", "-plaintext", s.Inspect, "cuttle.v1.Inspect/"+method)
}

// Metric returns the sum of a metric's series whose labels hold every part.
func (s *Server) Metric(name string, parts ...string) (sum float64) {
	s.t.Helper()
	for line := range strings.Lines(s.Metrics()) {
		lacks := func(part string) bool { return !strings.Contains(line, part) }
		if (strings.HasPrefix(line, name+"{") || strings.HasPrefix(line, name+" ")) && !slices.ContainsFunc(parts, lacks) {
			value, err := strconv.ParseFloat(strings.TrimSpace(line[strings.LastIndex(line, " "):]), 64)
			Must(s.t, err)
			sum += value
		}
	}
	return sum
}

// AwaitMetric waits until Metric has a value.
func (s *Server) AwaitMetric(want float64, name string, parts ...string) {
	s.t.Helper()
	s.await(func() error {
		if got := s.Metric(name, parts...); got != want {
			return fmt.Errorf("%s%q is %v, want %v", name, parts, got, want)
		}
		return nil
	})
}
