package main

import (
	"embed"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"text/template"
	"time"

	"cuttle.dev/bench/measure"
)

// What every proxy gets.
const (
	descriptorLimit = 4096
	memoryCap       = 256 << 20

	http1Address = "127.0.0.1:8080"
	http2Address = "127.0.0.1:8081"
)

type proxy struct {
	name string
	// Writes its configuration, starts whatever else it needs, and returns its command.
	prepare func(*trial) []string
}

var (
	cuttle = proxy{"Cuttle", func(t *trial) []string {
		const discovery = "127.0.0.1:8089"
		t.start("Cuttle's agent", append(measure.CuttleAgent(discovery, t.folder), "--manifests", t.render("cuttle.yaml")))
		return measure.CuttleProxy(discovery, t.folder)
	}}
	haproxy = proxy{"HAProxy", func(t *trial) []string { return []string{"haproxy", "-db", "-f", t.render("haproxy.cfg")} }}
	nginx   = proxy{"nginx", func(t *trial) []string { return measure.Nginx(t.folder, t.render("nginx.conf")) }}
	envoy   = proxy{"Envoy", func(t *trial) []string { return measure.Envoy(t.render("envoy.yaml")) }}

	allProxies = []proxy{cuttle, haproxy, nginx, envoy}

	//go:embed config
	configs   embed.FS
	templates = template.Must(template.ParseFS(configs, "config/*"))
)

// render fills in a file of config/, and returns its path.
func (t *trial) render(name string) string {
	file := measure.Must(os.Create(filepath.Join(t.folder, name)))
	defer file.Close()
	measure.Check(templates.ExecuteTemplate(file, name, map[string]any{
		"Healthy": t.healthy, "Faulty": t.faulty, "Services": []service{t.healthy, t.faulty}, "Descriptors": descriptorLimit,
	}))
	return file.Name()
}

// confined runs a command as in a container. Only root can make a cgroup, so enforceCap does the
// kernel's part, and Cuttle learns of the cap as it does from the chart.
func confined(argv []string) []string {
	return slices.Concat(pinned, []string{"prlimit", fmt.Sprint("--nofile=", descriptorLimit),
		"env", fmt.Sprint("CUTTLE_MEMORY_LIMIT=", memoryCap)}, argv)
}

// enforceCap kills a process whose private memory passes the cap. It returns once the process has
// ended, and tells whether that was why.
func enforceCap(process *measure.Process) (killed bool) {
	for ; process.Running(); time.Sleep(20 * time.Millisecond) {
		if size, _ := process.TryMemory("RssAnon"); size > memoryCap {
			process.Stop()
			return true
		}
	}
	return false
}
