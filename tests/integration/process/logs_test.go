package process

import (
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	h "cuttle.dev/tests/harness"
)

// unread makes standard error a pipe that is full.
func unread(t *testing.T) func(*exec.Cmd) {
	reader, writer, err := os.Pipe()
	h.Must(t, err)
	t.Cleanup(func() { reader.Close(); writer.Close() })
	size, err := unix.FcntlInt(writer.Fd(), unix.F_GETPIPE_SZ, 0)
	h.Must(t, err)
	_, err = writer.Write(make([]byte, size))
	h.Must(t, err)
	return func(command *exec.Cmd) { command.Stderr = writer }
}

func fullDisk(t *testing.T) func(*exec.Cmd) {
	full, err := os.OpenFile("/dev/full", os.O_WRONLY, 0)
	h.Must(t, err)
	t.Cleanup(func() { full.Close() })
	return func(command *exec.Cmd) { command.Stdout, command.Stderr = full, full }
}

func (d *daemon) awaitMetric(name, valuePattern string) {
	d.t.Helper()
	h.Eventually(d.t, func() error {
		line := regexp.MustCompile(`\n` + name + ` .*`).FindString(h.Get(d.t, d.url("/metrics")).Body)
		if !regexp.MustCompile(` ` + valuePattern + `$`).MatchString(line) {
			return fmt.Errorf("%s is not %s: %q", name, valuePattern, line)
		}
		return nil
	})
}

func TestAnUnreadStandardErrorBlocksNothing(t *testing.T) {
	t.Parallel()
	t.Run("serve", func(t *testing.T) {
		t.Parallel()
		s := newSite(t, h.NewBackend(t, "a").Addr)
		d := s.start(unread(t))
		s.route(h.NewBackend(t, "b").Addr)
		h.Await(t, h.ServedBy("b"), s.url)
		d.stop()
	})
	t.Run("proxy", func(t *testing.T) {
		t.Parallel()
		port := h.NewPort()
		d, _ := startProxy(t, unread(t), forwarding(port, h.NewBackend(t, "a").Addr, "")...)
		h.Get(t, "http://"+h.Local(port)).Want(200)
		h.Send(t, "PUT", d.url("/loglevel?level=info"), "").Want(200)
		h.Get(t, d.url("/readyz")).Want(200)
		d.stop()
	})
	t.Run("operator", func(t *testing.T) {
		t.Parallel()
		launchOperator(t, unread(t)).stop()
	})
}

func TestLinesThatAFullDiskRefusesAreCounted(t *testing.T) {
	t.Parallel()
	s := newSite(t, h.NewBackend(t, "a").Addr)
	s.configure("workers: 2", "observability: {access_log: {enabled: true}}")
	d := s.start(fullDisk(t), "--log-level", "warn")
	for range 25 {
		h.Get(t, s.url).Want(200)
	}
	for range 7 {
		h.Send(t, "PUT", d.url("/loglevel?level=warn"), "").Want(200)
	}
	d.awaitMetric("cuttle_access_log_dropped_total", "25")
	d.awaitMetric("cuttle_log_dropped_total", "7")
	d.stop()

	operator := launchOperator(t, fullDisk(t))
	operator.awaitMetric("cuttle_log_dropped_total", `[1-9]\d*`)
	operator.stop()
}

func TestALineCutShortByAFullDiskSpoilsNoOther(t *testing.T) {
	t.Parallel()
	d := newSite(t, h.NewBackend(t, "a").Addr).start(nil, "--log-level", "warn")
	limit := func(size uint64) {
		h.Must(t, unix.Prlimit(d.pid, unix.RLIMIT_FSIZE, &unix.Rlimit{Cur: size, Max: unix.RLIM_INFINITY}, nil))
	}
	before := len(d.output())
	limit(uint64(before + 10))
	h.Send(t, "PUT", d.url("/loglevel?level=warn"), "").Want(200)
	d.awaitMetric("cuttle_log_dropped_total", "1")
	limit(unix.RLIM_INFINITY)
	h.Send(t, "PUT", d.url("/loglevel?level=warn"), "").Want(200)
	d.stop()
	lines := strings.Split(d.output()[before:], "\n")
	h.Equal(t, "length of the first line", len(lines[0]), 10)
	h.Contains(t, "second line", lines[1], "the log level is now warn")
}

func TestTheLastLinesReachAHealthyStandardError(t *testing.T) {
	t.Parallel()
	failed := h.Try(t, "", h.AgentBinary(), "serve", "--manifests", "/absent", "--inspect", h.Local(h.NewPort()))
	h.Contains(t, "stderr", failed.Stderr, "cannot read /absent")

	d := newSite(t, h.NewBackend(t, "a").Addr).start(nil)
	d.signal(syscall.SIGTERM)
	d.awaitCleanExit(d.pid)
	h.Contains(t, "output", d.output(), "draining")
}
