package harness

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"
)

// Process is a running program. When its test ends it gets SIGTERM, and must then exit with 0 and
// without a sanitizer's report. A failed test shows its output.
type Process struct {
	t       testing.TB
	name    string
	command *exec.Cmd
	output  lockedBuffer
	exited  chan struct{}
	// The test has signalled it, or has looked at how it ended.
	signalled, judged bool
}

var sanitizerReport = regexp.MustCompile(`(Address|Leak|Thread|UndefinedBehavior)Sanitizer|runtime error:`)

// Start runs a program in the background. A proxy or an agent gets a generous CapMemory.
func Start(t testing.TB, program string, args ...string) *Process {
	t.Helper()
	return StartCommand(t, exec.Command(program, args...))
}

// StartCommand is Start for a command that needs its own environment or input.
func StartCommand(t testing.TB, command *exec.Cmd) *Process {
	t.Helper()
	p := &Process{t: t, name: filepath.Base(command.Path), command: command, exited: make(chan struct{})}
	command.Stdout, command.Stderr = &p.output, &p.output
	Must(t, command.Start())
	go func() {
		_ = command.Wait() // ProcessState has the result
		close(p.exited)
	}()
	t.Cleanup(p.finish)
	p.capByDefault()
	return p
}

func (p *Process) finish() {
	defer func() {
		p.Kill()
		if sanitizerReport.MatchString(p.Output()) {
			p.t.Errorf("a sanitizer reported on %s", p.name)
		}
		if out := p.Output(); p.t.Failed() {
			p.t.Logf("output of %s:\n%s", p.command, out[max(0, len(out)-20000):])
		}
	}()
	if !p.judged {
		p.Stop()
	}
}

// Output returns what it has written so far to stdout and stderr.
func (p *Process) Output() string { return p.output.String() }

// AwaitOutput waits until it has written text.
func (p *Process) AwaitOutput(text string) {
	p.t.Helper()
	p.await(func() error {
		if !strings.Contains(p.Output(), text) {
			return fmt.Errorf("%s has not printed %q", p.name, text)
		}
		return nil
	})
}

// await is Eventually, but gives up as soon as the process has ended.
func (p *Process) await(check func() error) {
	p.t.Helper()
	Eventually(p.t, func() error {
		running := p.Running()
		err := check()
		if err != nil && !running {
			p.t.Fatalf("%s ended (%v): %v", p.name, p.command.ProcessState, err)
		}
		return err
	})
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

// Signal sends it a signal.
func (p *Process) Signal(signal syscall.Signal) {
	p.signalled = p.signalled || signal == syscall.SIGTERM || signal == syscall.SIGINT
	_ = p.command.Process.Signal(signal) // if it has ended, Wait says how
}

// Wait returns its exit code once it has ended, or -1 if a signal ended it.
func (p *Process) Wait() int {
	p.t.Helper()
	p.judged = true
	Receive(p.t, p.name+" to exit", p.exited)
	return p.command.ProcessState.ExitCode()
}

// Stop sends SIGTERM, unless the test has, and requires a clean exit.
func (p *Process) Stop() {
	p.t.Helper()
	if !p.signalled {
		if !p.Running() {
			p.t.Errorf("%s ended by itself", p.name)
		}
		p.Signal(syscall.SIGTERM)
	}
	if p.Wait() != 0 {
		p.t.Errorf("%s did not exit cleanly: %v", p.name, p.command.ProcessState)
	}
}

// Kill ends it with SIGKILL.
func (p *Process) Kill() {
	p.judged = true
	p.Signal(syscall.SIGKILL)
	<-p.exited
}

// PID returns its process id.
func (p *Process) PID() int { return p.command.Process.Pid }

// Memory returns a field of /proc/PID/status, such as VmRSS or VmHWM, in bytes.
func (p *Process) Memory(field string) int {
	p.t.Helper()
	_, rest, _ := strings.Cut(p.proc("status"), "\n"+field+":")
	kibibytes, err := strconv.Atoi(strings.Fields(rest)[0])
	Must(p.t, err)
	return kibibytes << 10
}

// CPU returns the processor time that it has used.
func (p *Process) CPU() time.Duration {
	p.t.Helper()
	_, rest, _ := strings.Cut(p.proc("stat"), ") ")
	fields := strings.Fields(rest)
	user, err1 := strconv.Atoi(fields[11])
	system, err2 := strconv.Atoi(fields[12])
	Must(p.t, errors.Join(err1, err2))
	return time.Duration(user+system) * 10 * time.Millisecond
}

// Descriptors returns how many it has open, apart from pipes: a worker opens one at its first splice.
func (p *Process) Descriptors() int {
	p.t.Helper()
	entries, err := os.ReadDir(fmt.Sprintf("/proc/%d/fd", p.PID()))
	Must(p.t, err)
	return len(slices.DeleteFunc(entries, func(entry os.DirEntry) bool {
		target, _ := os.Readlink(fmt.Sprintf("/proc/%d/fd/%s", p.PID(), entry.Name()))
		return strings.HasPrefix(target, "pipe:")
	}))
}

func (p *Process) proc(file string) string {
	p.t.Helper()
	content, err := os.ReadFile(fmt.Sprintf("/proc/%d/%s", p.PID(), file))
	Must(p.t, err)
	return string(content)
}

// Result is how a program ended.
type Result struct {
	Stdout, Stderr string
	Code           int
}

// Try runs a program to its end, with the given standard input.
func Try(t testing.TB, stdin, program string, args ...string) Result {
	t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), 3*Patience)
	defer cancel()
	var stdout, stderr strings.Builder
	command := exec.CommandContext(ctx, program, args...)
	command.Stdin, command.Stdout, command.Stderr = strings.NewReader(stdin), &stdout, &stderr
	command.WaitDelay = Patience
	err := command.Run()
	if command.ProcessState == nil || !command.ProcessState.Exited() || sanitizerReport.MatchString(stderr.String()) {
		t.Fatalf("%s: %v\n%s%s", command, err, &stdout, &stderr)
	}
	return Result{stdout.String(), stderr.String(), command.ProcessState.ExitCode()}
}

// Run runs a program that must succeed, and returns its standard output.
func Run(t testing.TB, program string, args ...string) string {
	t.Helper()
	result := Try(t, "", program, args...)
	if result.Code != 0 {
		t.Fatalf("%s %q exited with %d:\n%s%s", program, args, result.Code, result.Stdout, result.Stderr)
	}
	return result.Stdout
}

type lockedBuffer struct {
	mutex  sync.Mutex
	buffer bytes.Buffer
}

func (b *lockedBuffer) Write(data []byte) (int, error) {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return b.buffer.Write(data)
}

func (b *lockedBuffer) String() string {
	b.mutex.Lock()
	defer b.mutex.Unlock()
	return b.buffer.String()
}
