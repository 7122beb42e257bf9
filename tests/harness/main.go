// Package harness drives the real cuttle and cuttle-proxy binaries over real sockets.
//
// A test package calls Main from its TestMain, and so runs in namespaces of its own: nothing that
// it sends can leave them, and nothing that it starts outlives it. Helpers fail the test that they
// are given, and undo what they did when it ends.
package harness

import (
	"debug/elf"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"
	"sigs.k8s.io/gateway-api/pkg/consts"
)

// The variables that name what the tests run. Bazel sets them all. Under `go test`, those that
// are unset are filled in from the checkout.
const (
	agentVar       = "CUTTLE_AGENT"
	proxyVar       = "CUTTLE_PROXY"
	descriptorsVar = "CUTTLE_DESCRIPTORS"
	miniclusterVar = "CUTTLE_MINICLUSTER"
	toolsVar       = "CUTTLE_TEST_TOOLS"
	gatewayAPIVar  = "CUTTLE_GATEWAY_API"
	modulesVar     = "CUTTLE_GO_MODULES"

	patienceVar = "CUTTLE_TEST_PATIENCE"
	isolatedVar = "CUTTLE_TEST_ISOLATED"
)

// Patience is how long a test waits for something that should happen.
var Patience = 60 * time.Second

// Main runs a package's tests in new user, network, mount and PID namespaces.
func Main(m *testing.M) {
	run := runIsolated
	if os.Getenv(isolatedVar) != "" {
		run = func() (int, error) { return runTests(m) }
	}
	code, err := run()
	if err != nil {
		fmt.Fprintln(os.Stderr, "harness:", err)
		code = 1
	}
	os.Exit(code)
}

func runIsolated() (int, error) {
	if err := locateInputs(); err != nil {
		return 0, err
	}
	runtime.LockOSThread() // Pdeathsig follows the thread
	child := exec.Command("/proc/self/exe", os.Args[1:]...)
	child.Env = append(os.Environ(), isolatedVar+"=1")
	child.Stdout, child.Stderr = os.Stdout, os.Stderr
	child.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  unix.CLONE_NEWUSER | unix.CLONE_NEWNET | unix.CLONE_NEWNS | unix.CLONE_NEWPID,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getgid(), Size: 1}},
		Pdeathsig:   unix.SIGKILL,
	}
	err := child.Run()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		return max(exit.ExitCode(), 1), nil
	}
	if err != nil {
		return 0, needsNamespaces(err)
	}
	return 0, nil
}

func runTests(m *testing.M) (int, error) {
	if err := unix.Mount("proc", "/proc", "proc", unix.MS_NOSUID|unix.MS_NODEV|unix.MS_NOEXEC, ""); err != nil {
		return 0, needsNamespaces(fmt.Errorf("mounting /proc: %w", err))
	}
	if err := raiseLoopback(); err != nil {
		return 0, needsNamespaces(fmt.Errorf("setting up the network: %w", err))
	}
	for _, name := range []string{"http_proxy", "https_proxy", "all_proxy", "kubeconfig"} {
		os.Unsetenv(name)
		os.Unsetenv(strings.ToUpper(name))
	}
	os.Setenv("PATH", filepath.Join(os.Getenv(toolsVar), "bin")+":"+os.Getenv("PATH"))
	if value := os.Getenv(patienceVar); value != "" {
		var err error
		if Patience, err = time.ParseDuration(value); err != nil {
			return 0, fmt.Errorf("%s: %w", patienceVar, err)
		}
	}
	// Tests mostly wait, so more of them run at once than there are cores. -test.parallel still wins.
	if err := flag.Set("test.parallel", "6"); err != nil {
		return 0, err
	}
	return m.Run(), nil
}

func needsNamespaces(err error) error {
	return fmt.Errorf("%w. These tests need unprivileged user namespaces; see docs/internals/testing.md", err)
}

// locateInputs makes every variable an absolute path. It runs while there still is a network.
func locateInputs() error {
	root := checkout()
	inCheckout := func(path string) func() (string, error) {
		return func() (string, error) { return filepath.Join(root, path), nil }
	}
	for name, locate := range map[string]func() (string, error){
		agentVar:       inCheckout("bazel-bin/agent/agent"),
		proxyVar:       inCheckout("bazel-bin/proxy/proxy"),
		descriptorsVar: inCheckout("bazel-bin/api/proto/cuttle.binpb"),
		miniclusterVar: inCheckout("tests/cluster/minicluster"),
		toolsVar:       func() (string, error) { return output(filepath.Join(root, "tools/env"), "test") },
		gatewayAPIVar: func() (string, error) {
			cache, err := output("go", "env", "GOMODCACHE")
			return filepath.Join(cache, "sigs.k8s.io/gateway-api@"+consts.BundleVersion), err
		},
		modulesVar: func() (string, error) {
			if _, err := output("go", append([]string{"mod", "download"}, crdModules...)...); err != nil {
				return "", err
			}
			return output("go", "env", "GOMODCACHE")
		},
	} {
		path := os.Getenv(name)
		var err error
		if path == "" {
			path, err = locate()
		}
		if err == nil {
			path, err = filepath.Abs(path)
		}
		if err != nil {
			return fmt.Errorf("finding %s: %w", name, err)
		}
		os.Setenv(name, path)
	}
	return nil
}

// checkout returns the root of the source tree that holds the working directory.
func checkout() string {
	dir, _ := os.Getwd()
	for above := dir; above != "/"; above = filepath.Dir(above) {
		if _, err := os.Stat(filepath.Join(above, "tools/env")); err == nil {
			return above
		}
	}
	return dir
}

func output(program string, args ...string) (string, error) {
	command := exec.Command(program, args...)
	command.Stderr = os.Stderr
	out, err := command.Output()
	return strings.TrimSpace(string(out)), err
}

// AgentBinary is the path of cuttle.
func AgentBinary() string { return os.Getenv(agentVar) }

// ProxyBinary is the path of cuttle-proxy.
func ProxyBinary() string { return os.Getenv(proxyVar) }

// Sanitized tells whether cuttle-proxy was built with ASan or TSan.
var Sanitized = sync.OnceValue(func() bool {
	file, err := elf.Open(ProxyBinary())
	if err != nil {
		panic(err)
	}
	defer file.Close()
	symbols, _ := file.DynamicSymbols()
	return slices.ContainsFunc(symbols, func(s elf.Symbol) bool {
		return s.Name == "__asan_init" || s.Name == "__tsan_init"
	})
})
