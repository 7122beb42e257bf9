// Package soak sends mixed traffic through a real agent and proxy, while their configuration churns,
// what they depend on fails, and hostile clients take what they can. The script `run` starts it.
//
// The seed fixes the changes, the faults and each client's messages, but not how they interleave.
package soak

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	h "cuttle.dev/tests/harness"
	pb "google.golang.org/grpc/interop/grpc_testing"
)

var (
	minutes = flag.Int("minutes", 0, "how long traffic runs")
	seed    = flag.Uint64("seed", 1, "of every random choice")
)

func TestMain(m *testing.M) {
	h.Patience = 5 * time.Minute
	h.Main(m)
}

func TestSoak(t *testing.T) {
	if *minutes == 0 {
		t.Skip("tests/soak/run starts this")
	}
	fifth := time.Duration(*minutes) * time.Minute / 5
	// Faults come in sets, about one for every five minutes.
	sets := max(1, *minutes/5)
	times := func(n int, faults ...fault) []fault { return slices.Repeat(faults, n) }
	s := start(t)

	// The agent's growth shows only within one life, so it is killed at the start and in the last part.
	s.inject(agentKilled)
	s.run(fifth, slices.Concat(times(2*sets, podKilled, podCutOff), []fault{agentCutOff, apiKilled}, attacks))
	warmProxy, warmAgent := s.atRest()

	s.run(3*fifth, slices.Concat(times(sets, agentCutOff, apiKilled, apiCutOff), times(6*sets, podKilled, podCutOff),
		times(sets, attacks...)))
	_, agent := s.atRest()
	s.judgeGrowth("agent", warmAgent, agent, agentAllowance)

	s.run(fifth, times(2*sets, agentKilled, podKilled))
	proxy, _ := s.atRest()
	s.judgeGrowth("proxy", warmProxy, proxy, proxyAllowance)

	s.judgeTraffic(5 * fifth)
	s.judgeFaults()
	s.judgeSickness()
	s.logf("%d rounds of changes, seed %d; the proxy took %v of CPU", s.rounds, *seed, s.proxy.CPU())
	for check, count := range s.violations {
		t.Errorf("%s: %d times", check, count)
	}
}

type soak struct {
	t      *testing.T
	clock  *clock
	ledger *ledger
	ca     *h.Cert

	cluster            *cluster
	agent, proxy       *h.Server
	agentArgs          []string
	discovery          string
	toCluster, toAgent *h.Relay
	ports              struct{ http, https, grpc, tls, tcp, udp int }
	// Markers serve the route "marker", and never fail.
	pods, markers []*pod
	sick          []*h.Backend

	// Of the test's own goroutine.
	random, probeRandom *rand.Rand
	routes              []route
	rounds              int
	// Each returns nil once a change of this round has arrived.
	awaited []func() error
	// By the fault's name.
	injected, effective map[string]int

	// How many there have been.
	keys, temporaries atomic.Int64

	lanes      []*lane
	webClients []*h.Client
	// The first looks for changes. The second makes a TLS connection for each request.
	prober, newcomer webClient
	rpc              pb.TestServiceClient

	mutex      sync.Mutex
	violations map[string]int
}

func start(t *testing.T) *soak {
	s := &soak{t: t, ledger: newLedger(), ca: h.NewCA(t), cluster: startCluster(t), discovery: h.Local(h.NewPort()),
		random: rand.New(rand.NewPCG(*seed, 1)), probeRandom: rand.New(rand.NewPCG(*seed, 2)),
		injected: map[string]int{}, effective: map[string]int{}, violations: map[string]int{}}
	s.clock = startClock(t.Context())
	for _, port := range []*int{&s.ports.http, &s.ports.https, &s.ports.grpc, &s.ports.tls, &s.ports.tcp, &s.ports.udp} {
		*port = h.NewPort()
	}
	cert := s.ca.Issue(podName)
	s.markers = []*pod{newPod(t, 0, cert), newPod(t, 1, cert)}
	for i := range len(services) * podsPerService {
		s.pods = append(s.pods, newPod(t, len(s.markers)+i, cert))
	}
	s.sick = startSickBackends(t)
	s.prober = s.newWebClient(false, h.ClientOptions{})
	s.newcomer = s.newWebClient(true, h.ClientOptions{NoKeepAlive: true})
	s.routes, s.lanes = s.lastingRoutes(), s.newLanes()
	s.populate()

	s.toCluster, s.toAgent = h.NewRelay(t, s.cluster.addr), h.NewRelay(t, s.discovery)
	tlsDir := t.TempDir()
	s.agentArgs = []string{"--kubeconfig", s.cluster.kubeconfigThrough(s.toCluster),
		"--proxy", "external", "--discovery", s.discovery, "--tls-dir", tlsDir,
		"-c", h.WriteFile(t, t.TempDir(), "budget.yaml", fmt.Sprintf("gateway: {max_memory: %d}", memoryBudget))}
	s.startAgent()
	s.proxy = h.LaunchLimitedProxy(t, descriptorLimit, s.toAgent.Addr, tlsDir)
	s.proxy.AwaitProbe("/readyz", http.StatusOK)
	s.rpc = h.DialGRPC(t, h.Local(s.ports.grpc), s.ca.ClientConfig(gatewayName))
	s.settle()
	return s
}

func (s *soak) startAgent() { s.agent = h.StartAgent(s.t, s.agentArgs...) }

// run sends traffic and churns for some time, with the faults spread over it in a random order. It
// goes on until all of them have happened.
func (s *soak) run(length time.Duration, faults []fault) {
	defer s.startTraffic()()
	s.random.Shuffle(len(faults), func(i, j int) { faults[i], faults[j] = faults[j], faults[i] })
	begin := s.clock.elapsed()
	churnUntil := func(end time.Duration) {
		for again := true; again; again = s.clock.elapsed() < begin+end {
			s.churn()
			s.settle()
		}
	}
	for i, f := range faults {
		churnUntil(length * time.Duration(i) / time.Duration(len(faults)))
		s.inject(f)
	}
	churnUntil(length)
}

func (s *soak) inject(f fault) {
	begin := s.clock.elapsed()
	s.injected[f.name]++
	if f.cause(s) {
		s.effective[f.name]++
	}
	s.settle()
	s.logf("%s, and in step again after %.0f s", f.name, (s.clock.elapsed() - begin).Seconds())
}

func (s *soak) judgeFaults() {
	for _, f := range allFaults {
		injected, effective := s.injected[f.name], s.effective[f.name]
		s.t.Logf("%-28s %6d times, %4d seen to take effect", f.name, injected, effective)
		if effective <= injected/2 {
			s.violation("too few faults", "%s took effect %d times of %d", f.name, effective, injected)
		}
	}
	if least := 10 * *minutes; s.rounds < least {
		s.violation("too few changes", "%d rounds, and not %d or more", s.rounds, least)
	}
}

// violation fails the run, which goes on. Only the first few of each check are printed.
func (s *soak) violation(check, format string, args ...any) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if s.violations[check]++; s.violations[check] <= 10 {
		s.t.Errorf("%s %s: %s", time.Now().Format(time.TimeOnly), check, fmt.Sprintf(format, args...))
	}
}

func (s *soak) logf(format string, args ...any) {
	s.t.Helper()
	s.t.Log(time.Now().Format(time.TimeOnly), fmt.Sprintf(format, args...))
}
