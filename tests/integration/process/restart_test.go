package process

import (
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	h "cuttle.dev/tests/harness"
)

func getLoad(t *testing.T, url string) *h.Load {
	client := h.NewClient(t, h.ClientOptions{NoKeepAlive: true})
	return h.StartLoad(t, 1, func() error { return h.HasStatus(200)(client.Try("GET", url, "")) })
}

// exchange sends bytes from a new socket, and requires some back.
func exchange(network, addr, text string) error {
	conn, err := net.Dial(network, addr)
	if err != nil {
		return err
	}
	defer conn.Close()
	deadline := conn.SetDeadline(time.Now().Add(h.Patience))
	_, sent := conn.Write([]byte(text))
	_, received := conn.Read(make([]byte, 256))
	return errors.Join(deadline, sent, received)
}

func script(t *testing.T, commands string) string {
	path := h.WriteFile(t, t.TempDir(), "script", "#!/bin/sh\n"+commands+"\n")
	h.Must(t, os.Chmod(path, 0o700))
	return path
}

func TestARestartUnderLoadLosesNothingOnAnyPort(t *testing.T) {
	t.Parallel()
	s, udp, console, discovery := newSite(t, h.NewBackend(t, "a").Addr), h.NewPort(), h.Local(h.NewPort()), h.Local(h.NewPort())
	h.WriteFile(t, s.routes, "udp.yaml", h.GatewayYAML("dns", fmt.Sprintf("{name: udp, protocol: UDP, port: %d}", udp))+
		h.ObjectYAML("UDPRoute", "dns", "parentRefs: [{name: dns}], rules: [{backendRefs: [{name: dns, port: 80}]}]")+
		h.ServiceYAMLWith("dns", "UDP", "", h.NewUDPBackend(t)))
	d := s.start(nil, "--console", console, "--discovery", discovery, "--tls-dir", t.TempDir())

	const preface = "PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n\x00\x00\x00\x04\x00\x00\x00\x00\x00"
	loads := []*h.Load{
		h.StartHTTPLoad(t, "POST", s.url, h.ClientOptions{}),
		h.StartLoad(t, 1, func() error { return exchange("udp", h.Local(udp), "ping") }),
		h.StartLoad(t, 1, func() error { return exchange("tcp", s.inspect, preface) }),
		getLoad(t, d.url("/readyz")),
		getLoad(t, "http://"+console),
	}
	for _, workers := range []int{4, 1, 2} {
		s.configure(fmt.Sprint("workers: ", workers), "")
		d.awaitCleanExit(d.restart())
		for _, load := range loads {
			load.Await(20)
		}
		threads, err := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/comm", d.pid))
		h.Must(t, err)
		h.Equal(t, "workers", strings.Count(h.Try(t, "", "cat", threads...).Stdout, "cuttle-worker"), workers)
	}
	for _, load := range loads {
		load.Stop()
	}
	h.Dial(t, discovery).Close()
	d.stop()
	h.Must(t, h.Refuses(h.Local(s.port)))
}

func TestTheOldProcessFinishesItsRequestsAndTakesNoMore(t *testing.T) {
	t.Parallel()
	backend := h.Listen(t)
	s := newSite(t, backend.Addr)
	// A restart has no balancer to wait for, so an hour's delay must not apply.
	h.WriteFile(t, s.config, "config.yaml", "gateway: {workers: 2, pre_stop_delay: 1h, shutdown_timeout: 1h}")
	d := s.start(nil)
	client := h.Dial(t, h.Local(s.port)).Send(h.Head("GET / HTTP/1.1"))
	held := backend.Accept()
	held.Request()

	marker := filepath.Join(t.TempDir(), "ran")
	d.install(script(t, fmt.Sprintf(`: >%q; exec %q "$@"`, marker, h.AgentBinary())))
	old := d.restart()
	_, err := os.Stat(marker)
	h.Must(t, err)

	// As systemd does when the unit is stopped meanwhile.
	h.Must(t, syscall.Kill(old, syscall.SIGTERM))
	h.Eventually(t, func() error {
		for range 20 {
			if strings.Contains(h.Get(t, d.url("/metrics")).Body, "\noctopus_active_connections 1\n") {
				return errors.New("the old process answers on the admin port")
			}
		}
		return nil
	})
	held.Send(h.OK("late"))
	h.Equal(t, "body", client.Response().Want(200).Body, "late")
	client.Close()
	d.awaitCleanExit(old)
}

func TestTheOldProcessFailsWithItsSuccessorButOutlastsItsStop(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGTERM} {
		t.Run(signal.String(), func(t *testing.T) {
			t.Parallel()
			backend := h.Listen(t)
			s := newSite(t, backend.Addr)
			s.configure("workers: 1, shutdown_timeout: 1h", "")
			d := s.start(nil)
			client := h.Dial(t, h.Local(s.port)).Send(h.Head("GET / HTTP/1.1"))
			held := backend.Accept()
			held.Request()

			old := d.restart()
			d.signal(signal)
			h.Eventually(t, func() error { return errors.Join(h.Refuses(d.admin), h.Refuses(s.inspect)) })
			if signal == syscall.SIGKILL {
				h.Equal(t, "the old process's exit code", d.awaitExit(old).ExitStatus(), 1)
				h.Contains(t, "the log", d.output(), "died after it took over")
				// As systemd would.
				h.Equal(t, "the successor's end", d.awaitExit(d.pid).Signal(), signal)
				return
			}
			held.Send(h.OK("late"))
			client.Response().Want(200)
			client.Close()
			d.awaitCleanExit(old)
		})
	}
}

func TestAFailedRestartLeavesTheOldProcessServing(t *testing.T) {
	t.Parallel()
	s := newSite(t, h.NewBackend(t, "a").Addr)
	d := s.start(nil)
	traffic, probes := h.StartHTTPLoad(t, "POST", s.url, h.ClientOptions{}), getLoad(t, d.url("/readyz"))
	fails := func(why string) {
		t.Helper()
		output := d.provoke(syscall.SIGUSR2, `(?s).*keeps serving: .*\n`)[0]
		h.Contains(t, "output", output, why)
	}

	d.install("/absent")
	fails("No such file")
	d.install(script(t, "kill -KILL $$"))
	fails("died: Killed")
	d.install(h.AgentBinary())

	s.configure("workers: many", "")
	fails("gateway.workers")
	s.configure("workers: 4", "")

	h.WriteFile(t, s.routes, "more.yaml", h.ObjectYAML("HTTPRoute", "bad", "rules: 3"))
	fails("more.yaml has a fault")

	taken := h.NewPort()
	squat(t, taken)
	h.WriteFile(t, s.routes, "more.yaml", h.GatewayYAML("more", h.HTTPListener(taken)))
	fails(fmt.Sprintf("cannot take over: cannot listen on [::]:%d", taken))

	h.Must(t, os.Remove(filepath.Join(s.routes, "more.yaml")))
	d.awaitCleanExit(d.restart())
	traffic.Stop()
	probes.Stop()
	d.stop()
}

func TestInputThatWasPipedRefusesARestart(t *testing.T) {
	t.Parallel()
	s := newSite(t, h.NewBackend(t, "a").Addr)
	d := s.start(func(command *exec.Cmd) { command.Stdin = strings.NewReader(h.ServiceYAML("piped")) }, "--manifests", "-")
	d.provoke(syscall.SIGUSR2, `(?s)used up a pipe.*keeps serving`)
	h.Get(t, s.url).Want(200)
	d.stop()
}

func TestAProxyHandsOverOnlyOnceTheNewOneHasItsSnapshot(t *testing.T) {
	t.Parallel()
	port := h.NewPort()
	snapshot := forwarding(port, h.NewBackend(t, "a").Addr, "")
	d, agent := startProxy(t, nil, snapshot...)
	traffic, probes := h.StartHTTPLoad(t, "POST", "http://"+h.Local(port), h.ClientOptions{}), getLoad(t, d.url("/readyz"))

	successor, err := strconv.Atoi(d.provoke(syscall.SIGUSR2, `restarting as process (\d+)`)[1])
	h.Must(t, err)
	stream := agent.Accept()
	traffic.Await(50)
	probes.Await(50)
	d.provoke(syscall.SIGUSR2, "a restart is under way")

	stream.Send(`epoch: "e" version: 1`, snapshot...)
	d.awaitCleanExit(d.pid)
	d.pid = successor
	traffic.Stop()
	probes.Stop()
	d.stop()
}

func TestAProxyFollowsItsAgentThroughARestart(t *testing.T) {
	t.Parallel()
	s, discovery, certificates := newSite(t, h.NewBackend(t, "a").Addr), h.Local(h.NewPort()), t.TempDir()
	s.configure("", "")
	d := s.start(nil, "--proxy", "external", "--discovery", discovery, "--tls-dir", certificates)
	h.LaunchProxy(t, discovery, certificates).AwaitProbe("/readyz", 200)
	d.awaitCleanExit(d.restart())
	s.route(h.NewBackend(t, "b").Addr)
	h.Await(t, h.ServedBy("b"), s.url)
	d.stop()
}

func TestProcessOneRefusesToRestart(t *testing.T) {
	t.Parallel()
	s := newSite(t, h.NewBackend(t, "a").Addr)
	d := s.start(func(command *exec.Cmd) { command.SysProcAttr.Cloneflags = syscall.CLONE_NEWPID })
	d.provoke(syscall.SIGUSR2, "keeps serving: this is process 1")
	h.Get(t, s.url).Want(200)
}

func TestSystemdIsToldOfReadinessAndOfTheNewMainProcess(t *testing.T) {
	t.Parallel()
	name := fmt.Sprint("@notify-", h.NewPort())
	socket, err := net.ListenPacket("unixgram", name)
	h.Must(t, err)
	defer socket.Close()
	next := func() string {
		h.Must(t, socket.SetDeadline(time.Now().Add(h.Patience)))
		message := make([]byte, 256)
		n, _, err := socket.ReadFrom(message)
		h.Must(t, err)
		return string(message[:n])
	}

	s := newSite(t, h.NewBackend(t, "a").Addr)
	d := s.launch(func(command *exec.Cmd) { command.Env = append(os.Environ(), "NOTIFY_SOCKET="+name) })
	h.Equal(t, "at the start", next(), "READY=1")
	h.Get(t, s.url).Want(200)
	d.awaitCleanExit(d.restart())
	h.Equal(t, "after a restart", next(), fmt.Sprintf("MAINPID=%d\nREADY=1", d.pid))
	d.stop()
	h.Equal(t, "at the end", next(), "STOPPING=1")
}

func TestSystemdKillsNoServerForNotBeingReady(t *testing.T) {
	for _, name := range []string{"cuttle.service", "cuttle-proxy.service"} {
		unit, err := os.ReadFile(h.InCheckout("deploy/systemd/" + name))
		h.Must(t, err)
		h.Contains(t, name, string(unit), "\nTimeoutStartSec=infinity\n")
	}
}

func TestSystemdAcceptsTheUnits(t *testing.T) {
	t.Parallel()
	if _, err := exec.LookPath("systemd-analyze"); err != nil {
		t.Skip("needs systemd-analyze")
	}
	for _, name := range []string{"cuttle.service", "cuttle-proxy.service"} {
		unit, err := os.ReadFile(h.InCheckout("deploy/systemd/" + name))
		h.Must(t, err)
		here := strings.NewReplacer("/opt/cuttle/bin/cuttle-proxy", h.ProxyBinary(), "/opt/cuttle/bin/cuttle", h.AgentBinary())
		result := h.Try(t, "", "systemd-analyze", "verify", h.WriteFile(t, t.TempDir(), name, here.Replace(string(unit))))
		// It also reports on the machine's own units.
		if result.Code != 0 || strings.Contains(result.Stderr, name) {
			t.Errorf("%s: %+v", name, result)
		}
	}
}

func TestHangUpReloadsAndKillsNothing(t *testing.T) {
	t.Parallel()
	s, port, files := newSite(t, h.NewBackend(t, "a").Addr), h.NewPort(), t.TempDir()
	issue := func() *h.Client {
		ca := h.NewCA(t)
		cert := ca.Issue("127.0.0.1")
		h.WriteFile(t, files, "tls.crt", cert.PEM)
		h.WriteFile(t, files, "tls.key", cert.KeyPEM)
		return h.NewClient(t, h.ClientOptions{TLS: ca.ClientConfig(""), NoKeepAlive: true})
	}
	issue()
	s.configure(fmt.Sprintf("workers: 1, listen: %q, tls: {cert_file: %s/tls.crt, key_file: %[2]s/tls.key, enable_cert_reload: false}", h.Local(port), files), "")
	d := s.start(nil)
	client := issue()
	d.provoke(syscall.SIGHUP, `loaded \d+ object\(s\) from .*route.yaml`)
	h.Eventually(t, func() error { return h.HasStatus(200)(client.Try("GET", "https://"+h.Local(port)+"/readyz", "")) })

	proxy, _ := startProxy(t, nil, h.Settings(h.QuickStop))
	for _, other := range []*daemon{d, proxy, launchOperator(t, nil)} {
		other.provoke(syscall.SIGHUP, "reloading on SIGHUP")
		h.Get(t, other.url("/livez")).Want(200)
		other.stop()
	}
}
