// Command faults puts Cuttle, HAProxy, nginx and Envoy through the same overload and the same sick
// backends. docs/reference/performance.md describes the method.
package main

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"

	"cuttle.dev/bench/measure"
)

var (
	only    = flag.String("proxies", "cuttle,haproxy,nginx,envoy", "those to run")
	verbose = flag.Bool("verbose", false, "print why requests failed, and the end of each proxy's log")
	// Runs a command on the proxies' core.
	pinned []string
)

func main() {
	flag.Usage = func() {
		fmt.Fprintln(os.Stderr, "usage: bench/run faults [FLAG...] [ROW...]")
		flag.PrintDefaults()
		for _, row := range rows {
			fmt.Fprintf(os.Stderr, "  %-13s %s\n", row.name, row.fault)
		}
	}
	flag.Parse()
	names := strings.Split(strings.ToLower(*only), ",")
	proxies := slices.DeleteFunc(slices.Clone(allProxies), func(p proxy) bool { return !slices.Contains(names, strings.ToLower(p.name)) })
	chosen := slices.DeleteFunc(slices.Clone(rows), func(r row) bool { return flag.NArg() > 0 && !slices.Contains(flag.Args(), r.name) })
	if len(chosen) < flag.NArg() || len(proxies) < len(names) {
		flag.Usage()
		os.Exit(2)
	}

	fmt.Printf("%s\n%s\n", measure.Machine(), measure.Versions([]string{os.Getenv("CUTTLE_ENVOY"), "--version"}))
	pinned = measure.DivideCPUs()
	table := measure.Table{Columns: []string{"Fault", "Figure"}}
	for _, p := range proxies {
		table.Columns = append(table.Columns, p.name)
	}
	table.Columns = append(table.Columns, "Target")
	for _, row := range chosen {
		var results []result
		for _, p := range proxies {
			results = append(results, runTrial(row, p))
		}
		for i, f := range row.figures {
			met, cells := true, []string{row.fault, f.what}
			if i > 0 {
				cells[0] = "The same"
			}
			for j, r := range results {
				cells = append(cells, r.cell(i, f))
				if proxies[j].name == cuttle.name {
					met = r.instead == "" && r.values[i] <= f.target
				}
			}
			table.Add(met, append(cells, fmt.Sprintf(f.format, f.target))...)
		}
	}
	table.Exit()
}

// result is how one proxy did in one row.
type result struct {
	// One for each of the row's figures,
	values []float64
	// or else why there are none.
	instead string
}

func (r result) cell(i int, f figure) string {
	if r.instead != "" {
		return r.instead
	}
	return fmt.Sprintf(f.format, r.values[i])
}
