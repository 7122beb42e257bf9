// The data plane benchmark: Cuttle and its peers take turns at the same work on one core.
// docs/reference/performance.md describes the method.
package main

import (
	"flag"
	"fmt"
	"os"
	"slices"

	"cuttle.dev/bench/measure"
)

var (
	rounds  = flag.Int("rounds", 7, "figures for each proxy in each row")
	seconds = flag.Int("seconds", 1, "load on each proxy in a round")
	plot    = flag.String("plot", "", "draw the ratios into this SVG file")
	count   = flag.Bool("count", false, "count instructions and system calls under Valgrind, instead of timing")
	verbose = flag.Bool("verbose", false, "print every round")
)

func main() {
	if len(os.Args) == 5 && os.Args[1] == handshakeClient {
		shakeHands(os.Args[2], os.Args[3], os.Args[4])
		return
	}
	if len(os.Args) == 4 && os.Args[1] == http3Client {
		requestOverHTTP3(os.Args[2], os.Args[3])
		return
	}
	flag.Usage = func() {
		fmt.Fprintln(os.Stderr, "usage: bench/run data [FLAG...] [ROW...]")
		flag.PrintDefaults()
		for _, row := range rows {
			fmt.Fprintf(os.Stderr, "  %-14s %s\n", row.name, row.work)
		}
	}
	flag.Parse()
	chosen := slices.DeleteFunc(slices.Clone(rows), func(r row) bool {
		return flag.NArg() > 0 && !slices.Contains(flag.Args(), r.name)
	})
	if len(chosen) < flag.NArg() || *rounds < 1 || *seconds < 1 {
		flag.Usage()
		os.Exit(2)
	}

	fmt.Printf("%s\n%s\n", measure.Machine(), measure.Versions([]string{os.Getenv("CUTTLE_ENVOY"), "--version"}))
	setUp()
	if *count {
		printCounts(chosen)
		return
	}
	table := measure.Table{Columns: []string{"Work", "Cuttle", "Against", "Ratio", "Middle half of rounds", "Target", "Errors"}}
	var results []result
	for _, row := range chosen {
		result := run(row)
		table.Add(result.met(), result.cells()...)
		results = append(results, result)
	}
	if *plot != "" {
		measure.Check(os.WriteFile(*plot, draw(results), 0o644))
	}
	table.Exit()
}
