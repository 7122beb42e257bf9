package main

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"sync"
	"time"

	"cuttle.dev/bench/measure"
)

const (
	patience = 5 * time.Minute

	agentAdmin = "127.0.0.1:9001"
	proxyAdmin = "127.0.0.1:9002"
	discovery  = "127.0.0.1:9003"
)

// gateway is a running implementation. Its agent and its proxy may be one process.
type gateway struct{ agent, proxy *measure.Process }

func (c *cluster) start(of implementation) gateway {
	if of == cuttle {
		return c.startColocated()
	}
	p := measure.Start("Traefik", "env", "KUBECONFIG="+c.kubeconfig, "traefik",
		fmt.Sprintf("--entryPoints.web.address=:%d", traefik.port),
		"--providers.kubernetesGateway", "--providers.providersThrottleDuration=0",
		"--metrics.prometheus", "--entryPoints.traefik.address="+proxyAdmin,
		"--global.checkNewVersion=false", "--global.sendAnonymousUsage=false",
		"--entryPoints.web.transport.lifeCycle.graceTimeOut=10ms",
		"--entryPoints.traefik.transport.lifeCycle.graceTimeOut=10ms")
	return gateway{p, p}
}

var (
	tlsDir     = sync.OnceValue(func() string { return measure.Must(os.MkdirTemp("", "tls")) })
	configFile = sync.OnceValue(func() string {
		return writeFile("cuttle.yaml", "gateway: {pre_stop_delay: 0s, shutdown_timeout: 0s}\nkubernetes: {gateway_class: "+cuttle.name+"}\n")
	})
)

func (c *cluster) serve(flags ...string) *measure.Process {
	return measure.Start("cuttle", append([]string{os.Getenv("CUTTLE_AGENT"), "serve", "--kubeconfig", c.kubeconfig,
		"--config", configFile(), "--admin", agentAdmin}, flags...)...)
}

func (c *cluster) startColocated() gateway {
	p := c.serve()
	return gateway{p, p}
}

// startAgent returns once the agent has a snapshot.
func (c *cluster) startAgent() *measure.Process {
	agent := c.serve("--proxy", "external", "--discovery", discovery, "--tls-dir", tlsDir())
	awaitReady(agent, agentAdmin)
	return agent
}

// startPair starts the default topology, and returns once it serves.
func (c *cluster) startPair(proxyFlags ...string) gateway {
	agent := c.startAgent()
	proxy := measure.Start("cuttle-proxy", append([]string{os.Getenv("CUTTLE_PROXY"),
		"--agent", discovery, "--tls-dir", tlsDir(), "--admin", proxyAdmin}, proxyFlags...)...)
	awaitReady(proxy, proxyAdmin)
	return gateway{agent, proxy}
}

func awaitReady(p *measure.Process, admin string) {
	p.Await(patience, func() error {
		_, err := fetch("http://" + admin + "/readyz")
		return err
	})
}

// stop lets the agent give up its Lease, so that the next one writes status at once.
func (g gateway) stop() {
	if g.proxy != nil && g.proxy != g.agent {
		g.proxy.Stop()
	}
	g.agent.Terminate()
}

func fetch(url string) (string, error) {
	response, err := http.Get(url)
	if err != nil {
		return "", err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return "", errors.New(url + ": " + response.Status)
	}
	body, err := io.ReadAll(response.Body)
	return string(body), err
}

// metric reads a series without labels.
func metric(admin, name string) int {
	found := regexp.MustCompile(`(?m)^` + name + ` (\S+)`).FindStringSubmatch(measure.Must(fetch("http://" + admin + "/metrics")))
	if found == nil {
		measure.Fatalf("%s has no metric %s", admin, name)
	}
	return int(measure.Must(strconv.ParseFloat(found[1], 64)))
}

// startBackend starts an nginx that answers with the address at which it was reached.
func startBackend() *measure.Process {
	config := writeFile("backend.conf", fmt.Sprintf(`daemon off; master_process off; user root; pid backend.pid;
events { worker_connections 16384; }
http {
  access_log off; keepalive_requests 1000000000; keepalive_timeout 1h;
  client_body_temp_path .; proxy_temp_path .; fastcgi_temp_path .; uwsgi_temp_path .; scgi_temp_path .;
  server { listen %d; return 200 $server_addr; }
}`, backendPort))
	backend := measure.Start("the backend", "nginx", "-p", os.TempDir(), "-e", "stderr", "-c", config)
	backend.Await(patience, func() error {
		_, err := fetch(fmt.Sprintf("http://%s:%d", model.address, backendPort))
		return err
	})
	return backend
}

func writeFile(name, content string) string {
	path := filepath.Join(os.TempDir(), name)
	measure.Check(os.WriteFile(path, []byte(content), 0o644))
	return path
}
