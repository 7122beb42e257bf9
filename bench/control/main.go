// Command control measures the control plane on a real API server. Run it with bench/run.
package main

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"cuttle.dev/bench/measure"
)

var (
	rounds   = flag.Int("rounds", 5, "runs behind each median")
	withPeer = flag.Bool("peer", true, "measure Traefik too")
	verbose  = flag.Bool("verbose", false, "say what is being done")
)

// bench is what the rows share.
type bench struct {
	*population
	backend *measure.Process
	table   measure.Table
	peer    peerFigures
}

// In the order that changes the cluster least.
var rows = []struct {
	name string
	run  func(*bench)
}{
	{"start", (*bench).coldStartAndMemory},
	{"route", (*bench).newRouteAmongApps},
	{"endpoints", (*bench).endpointChanges},
	{"proxies", (*bench).manyProxies},
	{"churn", (*bench).churn},
	{"scale", (*bench).scale},
	{"route-large", (*bench).newRouteAmongTenants},
}

func main() {
	var names []string
	for _, row := range rows {
		names = append(names, row.name)
	}
	flag.Usage = func() {
		fmt.Fprintf(os.Stderr, "usage: bench/run control [FLAG...] [ROW...]\nrows: %s\n", strings.Join(names, " "))
		flag.PrintDefaults()
	}
	flag.Parse()
	for _, name := range flag.Args() {
		if !slices.Contains(names, name) {
			measure.Fatalf("there is no row %q. Choose from: %s", name, strings.Join(names, " "))
		}
	}
	wanted := func(name string) bool { return flag.NArg() == 0 || slices.Contains(flag.Args(), name) }

	fmt.Println(measure.Machine())
	b := &bench{population: newPopulation(startCluster()), backend: startBackend()}
	b.table.Columns = []string{"Work", "Cuttle", "Traefik", "Target"}
	if *withPeer && (wanted("start") || wanted("route")) {
		b.measurePeer()
	}
	for _, row := range rows {
		if wanted(row.name) {
			progress("row %s", row.name)
			row.run(b)
		}
	}
	progress("done")
	b.table.Exit()
}

var began = time.Now()

func progress(format string, args ...any) {
	if *verbose {
		fmt.Fprintf(os.Stderr, "%6.1f s  %s\n", time.Since(began).Seconds(), fmt.Sprintf(format, args...))
	}
}

const megabyte = 1e6

func milliseconds(d time.Duration) string { return fmt.Sprintf("%.2f ms", d.Seconds()*1000) }
func seconds(d time.Duration) string      { return fmt.Sprintf("%.2f s", d.Seconds()) }
func megabytes(bytes float64) string      { return fmt.Sprintf("%.1f MB", bytes/megabyte) }
