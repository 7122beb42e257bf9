// Package measure is what the benchmarks share: processes, statistics and the table of results.
//
// bench/run starts a benchmark in namespaces of its own, with a $TMPDIR that it removes afterwards.
// So nothing here has to clean up, and a fault ends the program.
package measure

import (
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
)

// Fatalf ends a benchmark that cannot go on.
func Fatalf(format string, args ...any) {
	fmt.Fprintf(os.Stderr, "bench: "+format+"\n", args...)
	os.Exit(1)
}

// Check ends the benchmark on an error.
func Check(err error) {
	if err != nil {
		Fatalf("%v", err)
	}
}

// Must is Check for a call that also has a result.
func Must[T any](value T, err error) T {
	Check(err)
	return value
}

// Process is a program that runs beside the benchmark.
type Process struct {
	Name   string
	PID    int
	log    string
	exited chan struct{}
}

// Start runs a program, with its output going to a file.
func Start(name string, argv ...string) *Process {
	log := Must(os.CreateTemp("", "*.log"))
	defer log.Close()
	command := exec.Command(argv[0], argv[1:]...)
	command.Stdout, command.Stderr = log, log
	Check(command.Start())
	p := &Process{Name: name, PID: command.Process.Pid, log: log.Name(), exited: make(chan struct{})}
	go func() {
		_ = command.Wait() // Await reports an early exit, with the log
		close(p.exited)
	}()
	return p
}

// Stop kills it, and waits until it has gone.
func (p *Process) Stop() {
	if p.Running() {
		_ = syscall.Kill(p.PID, syscall.SIGKILL) // it may have exited since
	}
	<-p.exited
}

// Terminate asks it to end, and waits until it has. It must have been running until then.
func (p *Process) Terminate() {
	if !p.Running() {
		Fatalf("%s has exited\n%s", p.Name, p.Log())
	}
	Check(syscall.Kill(p.PID, syscall.SIGTERM))
	select {
	case <-p.exited:
	case <-time.After(time.Minute):
		Fatalf("%s does not end\n%s", p.Name, p.Log())
	}
}

// Running tells whether it has yet to exit.
func (p *Process) Running() bool {
	select {
	case <-p.exited:
		return false
	default:
		return true
	}
}

// Log is the end of what it has printed.
func (p *Process) Log() string {
	log := Must(os.ReadFile(p.log))
	return string(log[max(0, len(log)-4000):])
}

// Await calls check until that returns nil. It gives up if the process exits, or after the patience.
func (p *Process) Await(patience time.Duration, check func() error) {
	deadline := time.Now().Add(patience)
	for err := check(); err != nil; err = check() {
		if !p.Running() || time.Now().After(deadline) {
			Fatalf("%s: %v\n%s", p.Name, err, p.Log())
		}
		time.Sleep(5 * time.Millisecond)
	}
}

// CPU is the user and system time of all of its threads so far.
func (p *Process) CPU() time.Duration {
	spent, ok := p.TryCPU()
	if !ok {
		Fatalf("%s has exited\n%s", p.Name, p.Log())
	}
	return spent
}

// TryCPU is CPU for a process that may have exited.
func (p *Process) TryCPU() (spent time.Duration, ok bool) {
	clock := int32(^p.PID<<3 | 2) // as clock_getcpuclockid(3) makes it
	var now unix.Timespec
	err := unix.ClockGettime(clock, &now)
	return time.Duration(now.Nano()), err == nil
}

// Memory is a size in bytes from /proc/PID/status, such as VmRSS, VmHWM or RssAnon.
func (p *Process) Memory(field string) float64 {
	size, ok := p.TryMemory(field)
	if !ok {
		Fatalf("%s has no %s\n%s", p.Name, field, p.Log())
	}
	return size
}

// TryMemory is Memory for a process that may have exited.
func (p *Process) TryMemory(field string) (size float64, ok bool) {
	status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.PID))
	match := regexp.MustCompile(field + `:\s+(\d+) kB`).FindSubmatch(status)
	if match == nil {
		return 0, false
	}
	return 1024 * Must(strconv.ParseFloat(string(match[1]), 64)), true
}
