// Command limits measures how CPU time and memory grow with the size of an input, up to its limit.
// docs/reference/limits.md gives the method and the figures.
package main

import (
	"flag"
	"fmt"
	"io"
	"maps"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"cuttle.dev/bench/measure"
)

// Ten times the input may cost this many times as much. Linear is 10 and quadratic 100. The rest is
// room for caches, for sorting and for noise.
const mostGrowth = 20

const (
	gatewayAddr = "127.0.0.1:8080"
	adminAddr   = "127.0.0.1:9901"
	backendAddr = "10.9.0.1:8000"
)

// row is one dimension of an input.
type row struct {
	name, unit string
	// The edge is just below the limit. Where there is none, it is far more than anyone has.
	usual, edge int
	// By name. Those below config/ are config files, and the others manifests.
	files func(n int) map[string]string
	// With a client, the cost is that of one call of what it returns. Without, it is that of starting.
	client func(n int) (call func())
}

type cost struct {
	cpu time.Duration
	// The peak of the whole process, in bytes.
	memory float64
}

func main() {
	flag.Usage = func() { fmt.Fprintln(os.Stderr, "usage: bench/run limits [ROW...]; a ROW is any part of a row's name") }
	flag.Parse()
	rows := slices.DeleteFunc(slices.Concat(requestRows, fileRows), func(r row) bool {
		return flag.NArg() > 0 && !slices.ContainsFunc(flag.Args(), func(part string) bool { return strings.Contains(r.name, part) })
	})
	if len(rows) == 0 {
		measure.Fatalf("no row's name holds any of %q", flag.Args())
	}
	serveBackend()
	fmt.Println(measure.Machine())

	table := measure.Table{Columns: []string{"Input", "Usual", "CPU", "At 10x", "Edge", "CPU", "Of a tenth", "Memory", "Of a tenth"}}
	for _, r := range rows {
		usual, tenfold, tenth, edge := r.cost(r.usual), r.cost(min(10*r.usual, r.edge)), r.cost(r.edge/10), r.cost(r.edge)
		// What every size costs would hide the growth of the rest. A difference below half of it is noise.
		fixed := min(usual.cpu, tenth.cpu)
		growths := []float64{float64(tenfold.cpu) / float64(usual.cpu), float64(edge.cpu-fixed) / float64(max(tenth.cpu-fixed, fixed/2)),
			edge.memory / tenth.memory, tenfold.memory / usual.memory}
		times := func(i int) string { return fmt.Sprintf("%.1fx", growths[i]) }
		table.Add(slices.Max(growths) <= mostGrowth, r.name,
			fmt.Sprint(r.usual, " ", r.unit), short(usual.cpu), times(0),
			fmt.Sprint(r.edge), short(edge.cpu), times(1), fmt.Sprintf("%.0f MiB", edge.memory/(1<<20)), times(2))
	}
	table.Exit()
}

func short(d time.Duration) string {
	if d < time.Millisecond {
		return fmt.Sprintf("%d µs", d.Microseconds())
	}
	if d < time.Second {
		return fmt.Sprintf("%.1f ms", d.Seconds()*1000)
	}
	return fmt.Sprintf("%.1f s", d.Seconds())
}

// cost starts a Cuttle for one size alone, so that no other size has grown its heap.
func (r row) cost(n int) cost {
	files := map[string]string{"manifests/site.yaml": site, "config/0.yaml": ""}
	if r.files != nil {
		maps.Copy(files, r.files(n))
	}
	dir := measure.Must(os.MkdirTemp("", ""))
	defer os.RemoveAll(dir)
	for name, content := range files {
		measure.Check(os.MkdirAll(filepath.Join(dir, filepath.Dir(name)), 0o700))
		measure.Check(os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}

	cuttle := measure.Start(fmt.Sprint("cuttle with ", n, " of ", r.name), os.Getenv("CUTTLE_AGENT"), "serve", "--workers", "1",
		"-c", dir+"/config", "--manifests", dir+"/manifests", "--admin", adminAddr)
	defer cuttle.Stop()
	cuttle.Await(20*time.Minute, func() error {
		// A probe costs CPU too, so a long start gets few.
		time.Sleep(min(cuttle.CPU()/10, time.Second))
		return get("http://" + adminAddr + "/readyz")
	})
	cpu := cuttle.CPU()
	if r.client != nil {
		cpu = cpuOfACall(cuttle, r.client(n))
	} else if err := get("http://" + gatewayAddr + "/last"); err != nil {
		// A file that is refused is cheap.
		measure.Fatalf("%s: %v\n%s", cuttle.Name, err, cuttle.Log())
	}
	return cost{cpu, cuttle.Memory("VmHWM")}
}

func cpuOfACall(cuttle *measure.Process, call func()) time.Duration {
	call() // opens connections
	var rounds []time.Duration
	for range 3 {
		start, calls := cuttle.CPU(), 0
		for ; cuttle.CPU()-start < 15*time.Millisecond; calls++ {
			call()
		}
		rounds = append(rounds, (cuttle.CPU()-start)/time.Duration(calls))
	}
	return measure.Median(rounds)
}

func get(url string) error {
	response, err := http.Get(url)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("%s: %s", url, response.Status)
	}
	return nil
}

func serveBackend() {
	server := http.Server{Handler: http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body) // the client will notice
	})}
	listener := measure.Must(net.Listen("tcp", backendAddr))
	go func() { measure.Check(server.Serve(listener)) }()
}

// each joins what a format gives for the numbers below n.
func each(n int, format string) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, format, i)
	}
	return text.String()
}
