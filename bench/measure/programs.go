package measure

import (
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

// DivideCPUs leaves the last CPU to the proxies, and returns the words that run a command there.
// This program and all else that it starts share the rest.
func DivideCPUs() (pinned []string) {
	var cpus unix.CPUSet
	Check(unix.SchedGetaffinity(0, &cpus))
	if cpus.Count() < 2 {
		Fatalf("the benchmark needs two CPUs")
	}
	last := 0
	for cpu, left := 0, cpus.Count(); left > 0; cpu++ {
		if cpus.IsSet(cpu) {
			last, left = cpu, left-1
		}
	}
	cpus.Clear(last)
	runtime.GOMAXPROCS(cpus.Count())
	for _, thread := range Must(os.ReadDir("/proc/self/task")) {
		Check(unix.SchedSetaffinity(Must(strconv.Atoi(thread.Name())), &cpus))
	}
	return []string{"taskset", "--cpu-list", strconv.Itoa(last)}
}

// CuttleAgent is the command of an agent, to which the caller adds its files.
func CuttleAgent(discovery, tlsDir string) []string {
	return []string{os.Getenv("CUTTLE_AGENT"), "serve", "--proxy", "external", "--discovery", discovery,
		"--tls-dir", tlsDir, "--admin", "127.0.0.1:0", "--inspect", "127.0.0.1:0", "--console", "off"}
}

// CuttleProxy is the command of that agent's proxy, with one worker.
func CuttleProxy(discovery, tlsDir string) []string {
	return []string{os.Getenv("CUTTLE_PROXY"), "--workers", "1", "--agent", discovery, "--tls-dir", tlsDir,
		"--admin", "127.0.0.1:0"}
}

// Nginx is the command of one process, which is the worker.
func Nginx(folder, config string) []string {
	prefix := filepath.Dir(filepath.Dir(Must(exec.LookPath("nginx"))))
	return []string{filepath.Join(prefix, "sbin/nginx"), "-e", "stderr", "-p", folder, "-c", config, "-g",
		"daemon off; master_process off; user root root; pid " + config + ".pid; " +
			"load_module " + filepath.Join(prefix, "lib/nginx/modules/ngx_stream_module.so;")}
}

// Envoy is the command of one process with one worker.
func Envoy(config string) []string {
	return []string{os.Getenv("CUTTLE_ENVOY"), "--concurrency", "1", "--disable-hot-restart", "--log-level", "warn",
		"--config-path", config}
}

// Versions names those of Cuttle, nginx and HAProxy, and what any further commands print.
func Versions(more ...[]string) string {
	var all []string
	for _, argv := range append([][]string{{os.Getenv("CUTTLE_AGENT"), "version"}, {Nginx("", "")[0], "-v"}, {"haproxy", "-v"}}, more...) {
		line, _, _ := strings.Cut(strings.TrimSpace(Output(argv...)), "\n")
		line, _, _ = strings.Cut(line, " - ")
		all = append(all, strings.TrimPrefix(line, filepath.Dir(argv[0])+"/"))
	}
	return strings.Join(all, "; ")
}

// Output runs a program that must succeed, and returns what it printed.
func Output(argv ...string) string {
	out, err := exec.Command(argv[0], argv[1:]...).CombinedOutput()
	if err != nil {
		Fatalf("%s: %v; docs/reference/performance.md lists what the benchmark needs\n%s", argv[0], err, out)
	}
	return string(out)
}
