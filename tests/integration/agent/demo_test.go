package agent

import (
	"strings"
	"syscall"
	"testing"

	h "cuttle.dev/tests/harness"
)

func TestEveryLineThatTheDemoPrintsWorks(t *testing.T) {
	demo := h.Start(t, h.AgentBinary())
	demo.AwaitOutput("Press Ctrl-C to stop.")
	ran := map[string]int{}
	for line := range strings.Lines(demo.Output()) {
		program, args, _ := strings.Cut(strings.TrimSpace(line), " ")
		switch {
		case program == "curl":
			args = "--fail " + args
		case !strings.HasSuffix(program, "grpcurl"):
			continue
		}
		if h.Run(t, "sh", "-c", program+" "+args) == "" {
			t.Errorf("this printed nothing: %s", line)
		}
		ran[program[strings.LastIndex(program, "/")+1:]]++
	}
	if ran["curl"] == 0 || ran["grpcurl"] == 0 {
		t.Errorf("ran %v, want lines for both curl and grpcurl", ran)
	}
	demo.Signal(syscall.SIGINT)
	demo.Stop()
}

func TestExitCodeTellsWrongUsageFromWrongInput(t *testing.T) {
	t.Parallel()
	exits := func(want int, program string, args ...string) {
		t.Helper()
		result := h.Try(t, "", program, args...)
		h.Equal(t, strings.Join(args, " "), result.Code, want)
		if result.Stdout+result.Stderr == "" {
			t.Errorf("%q printed nothing", args)
		}
	}
	exits(0, h.AgentBinary(), "--help")
	exits(0, h.AgentBinary(), "version")
	exits(0, h.ProxyBinary(), "--help")
	exits(2, h.AgentBinary(), "srve")
	exits(2, h.AgentBinary(), "serve", "--workers", "many")
	exits(2, h.ProxyBinary(), "--unknown")
	exits(1, h.AgentBinary(), "serve", "--manifests", t.TempDir()+"/missing")
	exits(1, h.AgentBinary(), "serve", "--manifests", t.TempDir(), "--admin", h.Listen(t).Addr)
}
