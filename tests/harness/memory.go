package harness

import (
	"errors"
	"runtime"
	"slices"

	"golang.org/x/sys/unix"
)

// The caps with which every proxy and every agent starts, so that growth without bound fails its
// test. They are on private address space, touched or not: each thread's stack counts as 8 MiB,
// and each thread that has run a script as 96 MiB more. An agent has a thread for each watch.
const (
	proxyMemory = 1 << 30
	agentMemory = 2 << 30
	// For a worker and a thread of gRPC.
	coreMemory = 16 << 20
)

// capByDefault also covers a command that reaches the binary through env, sh or prlimit.
func (p *Process) capByDefault() {
	p.t.Helper()
	for binary, most := range map[string]int{ProxyBinary(): proxyMemory, AgentBinary(): agentMemory} {
		if binary != "" && slices.Contains(p.command.Args, binary) {
			p.CapMemory(most + runtime.NumCPU()*coreMemory)
		}
	}
}

// CapMemory makes its allocations fail once its VmData would pass this many bytes. It replaces any
// earlier cap, higher or lower. Under a sanitizer, which maps terabytes, it does nothing.
func (p *Process) CapMemory(most int) {
	p.t.Helper()
	if Sanitized() {
		return
	}
	var limit unix.Rlimit
	Must(p.t, unix.Getrlimit(unix.RLIMIT_DATA, &limit))
	limit.Cur = min(uint64(most), limit.Max)
	// If it has ended, Wait says how.
	if err := unix.Prlimit(p.PID(), unix.RLIMIT_DATA, &limit, nil); !errors.Is(err, unix.ESRCH) {
		Must(p.t, err)
	}
}
