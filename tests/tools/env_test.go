// Tests what tools/env does on a machine that has no installer. Nothing is downloaded.
package tools

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
)

const advice = "Install micromamba, mamba or conda, put it on PATH"

// runEnv runs `tools/env bazel`, which must fail, with an empty cache and a PATH that has only
// basic utilities and these scripts. It returns the messages and the cache.
func runEnv(t *testing.T, scripts map[string]string) (messages, cache string) {
	t.Helper()
	bin, cache := t.TempDir(), t.TempDir()
	for _, name := range strings.Fields("bash chmod cut dirname flock grep mkdir mv realpath rm sha256sum touch uname") {
		path, err := exec.LookPath(name)
		if err == nil {
			err = os.Symlink(path, filepath.Join(bin, name))
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	for name, script := range scripts {
		if err := os.WriteFile(filepath.Join(bin, name), []byte("#!/bin/sh\n"+script+"\n"), 0o755); err != nil {
			t.Fatal(err)
		}
	}
	var stderr strings.Builder
	command := exec.Command(cmp.Or(os.Getenv("CUTTLE_ENV"), "../../tools/env"), "bazel")
	command.Env, command.Stderr = []string{"PATH=" + bin, "CUTTLE_CACHE=" + cache}, &stderr
	if prefix, _ := command.Output(); command.ProcessState.ExitCode() != 1 || len(prefix) > 0 {
		t.Errorf("it ended with %v and printed %q, want status 1 and no folder", command.ProcessState, prefix)
	}
	if marks, _ := filepath.Glob(cache + "/env/*/.installed"); len(marks) > 0 {
		t.Errorf("it left %v", marks)
	}
	return stderr.String(), cache
}

// wantLastLine requires that the last thing that the user reads holds every part.
func wantLastLine(t *testing.T, messages string, parts ...string) {
	t.Helper()
	lines := strings.Split(strings.TrimSpace(messages), "\n")
	for _, part := range parts {
		if !strings.Contains(lines[len(lines)-1], part) {
			t.Errorf("the last line lacks %q:\n%s", part, messages)
		}
	}
}

func TestFailedDownloadSaysWhatToDo(t *testing.T) {
	messages, _ := runEnv(t, map[string]string{"curl": "echo 'curl: (6) Could not resolve host' >&2; exit 6"})
	wantLastLine(t, messages, "cannot download", advice)
}

func TestMachineWithoutCurlOrWgetIsToldWhatToDo(t *testing.T) {
	messages, _ := runEnv(t, nil)
	wantLastLine(t, messages, "cannot download", advice)
}

func TestDownloadWithWrongChecksumIsNeverRun(t *testing.T) {
	messages, cache := runEnv(t, map[string]string{"curl": `
		while [ "$1" != --output ]; do shift; done
		printf '#!/bin/sh\ntouch "$CUTTLE_CACHE/ran"\n' >"$2"`})
	wantLastLine(t, messages, "checksum", advice)
	for _, pattern := range []string{"/ran", "/micromamba-*/micromamba"} {
		if found, _ := filepath.Glob(cache + pattern); len(found) > 0 {
			t.Errorf("it left %v", found)
		}
	}
}

func TestListThatIsAheadOfItsLockSaysHowToLockIt(t *testing.T) {
	tools := t.TempDir()
	script, err := os.ReadFile(cmp.Or(os.Getenv("CUTTLE_ENV"), "../../tools/env"))
	if err == nil {
		err = os.CopyFS(tools, fstest.MapFS{
			"env":                 {Data: script, Mode: 0o755},
			"packages/bazel.txt":  {Data: []byte("bazel=7.7.2\n")},
			"packages/bazel.lock": {Data: []byte("bazel=7.7.1=h0_0\n")},
		})
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Setenv("CUTTLE_ENV", filepath.Join(tools, "env"))
	messages, _ := runEnv(t, nil)
	wantLastLine(t, messages, "lacks bazel=7.7.2", "tools/env --lock bazel")
}

func TestFailedInstallationSaysWhatToCheck(t *testing.T) {
	messages, _ := runEnv(t, map[string]string{"conda": "exit 1"})
	wantLastLine(t, messages, "could not install tools/packages/bazel.txt", "conda-forge is reachable")
}
