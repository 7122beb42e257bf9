package soak

import (
	"time"

	h "cuttle.dev/tests/harness"
)

// fault breaks something, churns, and mends it. It tells whether it was seen to take effect.
type fault struct {
	name  string
	cause func(*soak) bool
}

var (
	agentKilled = fault{"agent killed", (*soak).killAgent}
	agentCutOff = fault{"agent cut off", func(s *soak) bool { return s.cut(s.toAgent, s.discovery) }}
	apiKilled   = fault{"API server killed", (*soak).killAPIServer}
	apiCutOff   = fault{"API server cut off", func(s *soak) bool { return s.cut(s.toCluster, s.cluster.addr) }}
	podKilled   = fault{"backend killed", (*soak).killPod}
	podCutOff   = fault{"backend cut off", (*soak).cutPod}

	allFaults = append([]fault{agentKilled, agentCutOff, apiKilled, apiCutOff, podKilled, podCutOff}, attacks...)
)

// outage churns while something is broken, and lets that last.
func (s *soak) outage() {
	s.churn()
	time.Sleep(time.Second + time.Duration(s.random.Int64N(int64(2*time.Second))))
}

func (s *soak) killAgent() bool {
	if !s.agent.Running() {
		s.t.Fatal("the agent ended by itself")
	}
	s.agent.Kill()
	s.outage()
	unheard := s.markerHasArrived() != nil
	s.startAgent()
	return unheard
}

// killAPIServer does not wait for the last changes to arrive, so the watches may break before them.
func (s *soak) killAPIServer() bool {
	s.churn()
	before := s.cluster.read("pids/kube-apiserver")
	s.cluster.Restart()
	return s.cluster.read("pids/kube-apiserver") != before
}

// cut leaves a relay's open connections silent for good, so that only a deadline can end them.
func (s *soak) cut(relay *h.Relay, target string) bool {
	relay.Retarget(h.NewAddr())
	relay.Silence()
	s.outage()
	unheard := s.markerHasArrived() != nil
	relay.Retarget(target)
	return unheard
}

// busyPod returns a pod that a route leads to, and notes that it is failing until mended is called.
func (s *soak) busyPod() (p *pod, mended func()) {
	ip := pick(s.random, s.ledger.latest("service "+s.ledger.latest("route " + pick(s.random, s.routes).name)[0]))
	for _, each := range s.pods {
		if each.ip == ip {
			p = each
		}
	}
	s.ledger.set("pod "+ip, failing)
	return p, func() { s.ledger.set("pod "+ip, "well") }
}

const failing = "failing"

func (s *soak) killPod() bool {
	p, mended := s.busyPod()
	defer mended()
	broken := p.kill()
	s.outage()
	p.start()
	return broken > 0
}

func (s *soak) cutPod() bool {
	p, mended := s.busyPod()
	defer mended()
	before := p.held.Load()
	p.gate.Lock()
	defer p.gate.Unlock()
	s.outage()
	return p.held.Load() > before
}
