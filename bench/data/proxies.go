package main

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"cuttle.dev/bench/measure"
)

// Each proxy has a port for each kind of work, so that a peer can be tuned for that work alone.
type listener int

const (
	httpListener listener = iota
	httpsListener
	http2Listener
	largeListener
	tcpListener
	largeTCPListener
)

type proxy struct {
	name string
	// That of its first listener.
	port    int
	command func(listener) []string
	// Gives Cuttle's agent its files, and returns its command.
	agent func() []string
	// It passes bytes on, and cannot do a proxy's work.
	relay bool
}

func (p proxy) address(l listener) string { return fmt.Sprintf("127.0.0.1:%d", p.port+int(l)) }

func (p proxy) named(name string) proxy {
	p.name = name
	return p
}

var (
	cuttle = cuttleWith("Cuttle", 8100, "", nil)

	nginx = proxy{name: "nginx", port: 8200, command: func(listener) []string { return measure.Nginx(folder, "nginx.conf") }}

	haproxy = proxy{name: "HAProxy", port: 8300, command: func(listener) []string {
		return []string{"haproxy", "-db", "-C", folder, "-f", "haproxy.cfg"}
	}}

	// These two have only the HTTPS listener, on TCP and UDP.
	envoy   = proxy{name: "Envoy", port: 8800, command: func(listener) []string { return inFolder(measure.Envoy("envoy.yaml")...) }}
	traefik = proxy{name: "Traefik", port: 8900, command: func(listener) []string { return inFolder("traefik", "--configFile=traefik.yaml") }}

	cuttleWithHTTP3 = cuttleWith("Cuttle", 8700, "", http3Policy)
)

// inFolder is for a program that looks for its config's files in its working directory.
func inFolder(argv ...string) []string { return append([]string{"env", "--chdir", folder}, argv...) }

// cuttleWith is the pair of processes that the chart installs.
func cuttleWith(name string, port int, config string, moreManifests func() []byte) proxy {
	own := filepath.Join(folder, strconv.Itoa(port))
	discovery := fmt.Sprintf("127.0.0.1:%d", port+9)
	write := func(file string, content []byte) string {
		measure.Check(errors.Join(os.MkdirAll(own, 0o700), os.WriteFile(filepath.Join(own, file), content, 0o600)))
		return filepath.Join(own, file)
	}
	return proxy{name: name, port: port,
		command: func(listener) []string { return measure.CuttleProxy(discovery, own) },
		agent: func() []string {
			gateway := bytes.ReplaceAll(measure.Must(configs.ReadFile("config/cuttle.yaml")),
				[]byte("PORT"), []byte(strconv.Itoa(port/10)))
			argv := append(measure.CuttleAgent(discovery, own),
				"--config", write("config.yaml", []byte("gateway: {max_connections: 12000}\n"+config)),
				"--manifests", write("gateway.yaml", gateway), "--manifests", filepath.Join(folder, "secret.json"))
			if moreManifests != nil {
				argv = append(argv, "--manifests", write("routes.json", moreManifests()))
			}
			return argv
		},
	}
}

func floor(mode string, port int) proxy {
	p := proxy{name: "floor on " + mode, port: port, relay: true}
	p.command = func(l listener) []string {
		return []string{os.Getenv("CUTTLE_FLOOR"), mode, p.address(l), backendAddress}
	}
	return p
}

// An instance is a proxy that runs.
type instance struct {
	name, address  string
	process, agent *measure.Process
	// Replaces the process with a new one.
	restart func()
}

// start pins every thread to the proxies' core, and returns once it does the row's work.
func (p proxy) start(row row, wrapper ...string) *instance {
	started := &instance{name: p.name, address: p.address(row.listener)}
	if p.agent != nil {
		started.agent = measure.Start(p.name+"'s agent", slices.Concat(pinned, p.agent())...)
	}
	argv := slices.Concat(pinned, wrapper, p.command(row.listener))
	check := row.check
	if p.relay {
		check = checkRelay
	}
	launch := func() {
		started.process = measure.Start(p.name, argv...)
		started.process.Await(3*time.Minute, func() error { return check(started.address) })
	}
	started.restart = func() {
		started.process.Stop()
		launch()
	}
	launch()
	return started
}

func (i *instance) stop() {
	i.process.Stop()
	if i.agent != nil {
		i.agent.Stop()
	}
}

// cpu includes the agent's.
func (i *instance) cpu() time.Duration {
	if i.agent != nil {
		return i.process.CPU() + i.agent.CPU()
	}
	return i.process.CPU()
}
