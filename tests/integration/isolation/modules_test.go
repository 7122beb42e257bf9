package isolation

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	h "cuttle.dev/tests/harness"
)

// What status says of each thing that a config can make the module do.
var faults = map[string]string{
	"segv":  "crashed with signal 11",
	"abort": "crashed with signal 6",
	"exit":  "exited with code 0",
	"hang":  "did not finish within 5 s",
	"grow":  "MiB of memory",
}

func faultyRoutes() (yaml string) {
	for action := range faults {
		yaml += route("shop/"+action, action)
	}
	return yaml
}

// namesEachFault requires a line for each policy, with its module and what that did.
func namesEachFault(report string) error {
	for action, fault := range faults {
		// A sanitizer handles the signal, and exits.
		if action == "segv" && h.Sanitized() {
			fault = ""
		}
		if !slices.ContainsFunc(strings.Split(report, "\n"), func(line string) bool {
			return strings.Contains(line, "TrafficPolicy shop/"+action) && strings.Contains(line, "'fragile': given this config") && strings.Contains(line, fault)
		}) {
			return fmt.Errorf("nothing says that shop/%s %s:\n%s", action, fault, report)
		}
	}
	return nil
}

func TestAConfigThatEndsItsModuleFailsOnlyItsPolicy(t *testing.T) {
	for name, external := range map[string]bool{"one process": false, "two processes": true} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t)
			s.write("good", route("shop/good", "nothing")+route("blog/good", "nothing"))
			agent := s.serve(external)
			loads := []*h.Load{
				h.StartHTTPLoad(t, "POST", s.url("shop/good"), h.ClientOptions{}),
				h.StartHTTPLoad(t, "POST", s.url("blog/good"), h.ClientOptions{}),
			}

			s.write("bad", faultyRoutes())
			h.Eventually(t, func() error { return namesEachFault(agent.Output()) })
			for action := range faults {
				h.Await(t, h.HasStatus(500), s.url("shop/"+action))
			}
			status := h.Try(t, "", h.AgentBinary(), "status", "--inspect", agent.Inspect).Stdout
			h.Contains(t, "the status", status, "shop/abort", "'fragile'", faults["abort"])
			h.Equal(t, "a config shows", strings.Contains(agent.Output()+status, secret), false)

			s.write("bad", route("shop/abort", "nothing"))
			h.Await(t, h.ServedBy("shop"), s.url("shop/abort"))
			for _, load := range loads {
				load.Stop()
			}
		})
	}
}

func needsALastingTrialProcess(t *testing.T) {
	if h.Sanitized() {
		t.Skip("a sanitizer's own memory counts as the module's leak, for which the process is replaced")
	}
}

func TestTheFirstSnapshotServesTheGoodConfigsOfANamespaceWithBadOnes(t *testing.T) {
	needsALastingTrialProcess(t)
	s := newSite(t)
	yaml := route("shop/a", "abort") + route("shop/z", "abort")
	for i := range 10 {
		yaml += route(fmt.Sprint("shop/good-", i), "nothing")
	}
	s.write("all", yaml)
	s.serve(false)
	for i := range 10 {
		h.Get(t, s.url(fmt.Sprint("shop/good-", i))).Want(200)
	}
	h.Get(t, s.url("shop/a")).Want(500)
}

// routes returns the routes "prefix-0" and on, each with a config of its own.
func routes(prefix string, count int, action string) string {
	var yaml strings.Builder
	for i := range count {
		yaml.WriteString(route(fmt.Sprint(prefix, "-", i), fmt.Sprint(action, "-", i)))
	}
	return yaml.String()
}

const deferred = "still being tried"

func TestTheFirstSnapshotServesGoodConfigsAmongThoseThatHang(t *testing.T) {
	needsALastingTrialProcess(t)
	s := newSite(t)
	s.write("all", routes("shop/a", 3, "hang")+routes("shop/good", 10, "nothing")+routes("shop/z", 3, "hang"))
	s.serve(false)
	for i := range 10 {
		h.Get(t, s.url(fmt.Sprint("shop/good-", i))).Want(200)
	}
}

func TestSlowConfigsAddUp(t *testing.T) {
	s := newSite(t)
	agent := s.serve(false)
	s.write("all", routes("shop/r", 6, "slow")+route("blog/new", "nothing"))
	h.Await(t, h.ServedBy("blog"), s.url("blog/new"))
	agent.AwaitOutput(deferred)
	for i := range 6 {
		h.Await(t, h.ServedBy("shop"), s.url(fmt.Sprint("shop/r-", i)))
	}
}

func TestQuickConfigsDoNotAddUp(t *testing.T) {
	needsALastingTrialProcess(t)
	s := newSite(t)
	agent := s.serve(false)
	s.write("all", routes("shop/r", 150, "brief"))
	for i := range 150 {
		h.Await(t, h.ServedBy("shop"), s.url(fmt.Sprint("shop/r-", i)))
	}
	h.Equal(t, "one was deferred", strings.Contains(agent.Output(), deferred), false)
}

func TestAConfigThatPassesSlowlyLiftsNoQuarantine(t *testing.T) {
	s := newSite(t)
	agent := s.serve(false)
	s.write("first", route("shop/first", "slower"))
	h.Await(t, h.ServedBy("shop"), s.url("shop/first"))
	s.write("second", route("shop/second", "slow"))
	agent.AwaitOutput("shop/second: spec.defaults.filters[f]: filter 'fragile': this config is " + deferred)
}

func TestConfigsThatHangHoldUpNoOtherNamespace(t *testing.T) {
	const hanging = 40
	s := newSite(t)
	s.serve(false)
	for round := range 3 {
		yaml := route(fmt.Sprint("blog/new-", round), "nothing")
		for i := range hanging {
			yaml += route(fmt.Sprint("shop/bad-", i), fmt.Sprint("hang-", round))
		}
		s.write("all", yaml)
		h.Await(t, h.ServedBy("blog"), s.url(fmt.Sprint("blog/new-", round)))
		h.Get(t, s.url("shop/bad-0")).Want(500)
	}
	// Some are short tries in the background, for which nobody waits.
	if trials := len(s.trials()); trials >= 2*hanging {
		t.Errorf("blog's three changes waited for %d trials", trials)
	}

	// The trials that are still queued are dropped with their policies.
	s.write("all", route("shop/bad-0", "nothing"))
	h.Await(t, h.ServedBy("shop"), s.url("shop/bad-0"))
}

func (s *site) validate(more ...string) h.Result {
	return h.Try(s, "", "env", slices.Concat([]string{"CUTTLE_MEMORY_LIMIT=1073741824", h.AgentBinary(), "validate"}, s.args(), more)...)
}

func TestValidateNamesEachPolicy(t *testing.T) {
	s := newSite(t)
	s.write("all", faultyRoutes()+route("shop/good", "nothing"))
	result := s.validate()
	h.Equal(t, "the exit code", result.Code, 1)
	h.Must(t, namesEachFault(result.Stdout))
	h.Contains(t, "an eighth of the memory limit", result.Stdout, "took over 128 MiB")
	for _, text := range []string{"shop/good", secret} {
		h.Equal(t, "the report has "+text, strings.Contains(result.Stdout+result.Stderr, text), false)
	}
}

func TestTheConfigFilesPluginsAreTriedToo(t *testing.T) {
	s := newSite(t)
	result := s.validate("-c", h.WriteFile(t, t.TempDir(), "config.yaml", "plugins: [{name: fragile, plugin_type: filter, config: {do: abort}}]\n"))
	h.Equal(t, "the exit code", result.Code, 1)
	h.Contains(t, "the report", result.Stdout, "plugins[0]", faults["abort"])
}

func TestOneProcessTriesAllGoodConfigs(t *testing.T) {
	needsALastingTrialProcess(t)
	s := newSite(t)
	var yaml strings.Builder
	for i := range 200 {
		yaml.WriteString(route(fmt.Sprint("shop/r", i), fmt.Sprint("nothing-", i)))
	}
	s.write("all", yaml.String())
	h.Equal(t, "the exit code", s.validate().Code, 0)
	h.Equal(t, "trials", len(s.trials()), 200)
	h.Equal(t, "processes", len(slices.Compact(s.trials())), 1)
}

func TestAConfigIsNotBlamedForTheDamageOfAnEarlierOne(t *testing.T) {
	s := newSite(t)
	s.write("all", route("shop/a", "poison")+route("blog/b", "poison"))
	h.Equal(t, "the exit code", s.validate().Code, 0)
	h.Equal(t, "trials", len(s.trials()), 3)
}
