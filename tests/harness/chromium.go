package harness

import (
	"os"
	"os/exec"
	"testing"
	"time"
)

// StartChromium starts a headless Chromium with an empty profile and a DevTools port.
func StartChromium(t testing.TB, args ...string) *Process {
	program, err := exec.LookPath("chromium")
	if err != nil {
		if os.Getenv("CI") != "" {
			t.Fatal("chromium is not on PATH")
		}
		t.Skip("chromium is not on PATH. On Debian: apt-get install chromium fonts-dejavu-core")
	}
	// Its helpers may still write there while it ends, which t.TempDir would take for a failure.
	home, err := os.MkdirTemp("/tmp", "chromium")
	Must(t, err)
	t.Cleanup(func() { os.RemoveAll(home) })
	command := exec.Command(program, "--headless", "--disable-gpu", "--no-first-run", "--enable-auto-reload",
		"--disable-background-networking", "--disable-component-update", "--disable-sync",
		"--user-data-dir="+home, "--remote-debugging-port=0")
	// It does not start as root otherwise, and in the harness's namespaces every user is root.
	if os.Geteuid() == 0 {
		command.Args = append(command.Args, "--no-sandbox")
	}
	command.Args = append(command.Args, args...)
	command.Env = append(os.Environ(), "HOME="+home, "TMPDIR="+home)
	command.WaitDelay = time.Second
	process := StartCommand(t, command)
	t.Cleanup(process.Kill)
	return process
}
