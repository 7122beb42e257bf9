package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"cuttle.dev/bench/measure"
)

// printCounts gives what a request takes outside the kernel, in figures that do not vary with the
// machine's speed.
func printCounts(rows []row) {
	fmt.Print("\n| Instructions, and system calls | Cuttle | nginx | HAProxy |\n| --- | --- | --- | --- |\n")
	for _, row := range rows {
		if row.load == nil || len(row.rivals) < len(peers) {
			continue
		}
		cells := []string{row.work}
		for _, proxy := range append([]proxy{row.cuttle}, peers...) {
			instructions, calls := countPerRequest(proxy, row)
			cells = append(cells, fmt.Sprintf("%.0f, %.1f", instructions, calls))
		}
		fmt.Println("|", strings.Join(cells, " | "), "|")
	}
}

func countPerRequest(proxy proxy, row row) (instructions, calls float64) {
	profile := filepath.Join(measure.Must(os.MkdirTemp("", "callgrind")), "out")
	running := proxy.start(row, "valgrind", "--tool=callgrind", "--collect-systime=yes", "--callgrind-out-file="+profile)
	defer running.stop()
	pid := "--pid=" + strconv.Itoa(running.process.PID)

	row.load.alone(running, 1)
	measure.Output("vgdb", pid, "zero")
	// Long enough that setting up the connections is a small share.
	done := row.load.alone(running, 4**seconds)
	measure.Output("vgdb", pid, "dump")
	if done.errors > 0 {
		measure.Fatalf("%s: %d requests, %d errors", proxy.name, done.requests, done.errors)
	}
	totals := numbers(string(measure.Must(os.ReadFile(profile+".1"))), `totals: (\d+) (\d+)`)
	return float64(totals[0]) / float64(done.requests), float64(totals[1]) / float64(done.requests)
}
