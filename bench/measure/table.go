package measure

import (
	"fmt"
	"os"
	"regexp"
	"runtime"
	"strings"
	"time"
)

// Table is a benchmark's result: a Markdown table in which each row meets its target or not.
type Table struct {
	Columns []string
	rows    [][]string
	missed  bool
}

// Add appends a row, and shows it at once, since a whole table takes minutes.
func (t *Table) Add(met bool, cells ...string) {
	verdict := "yes"
	if !met {
		verdict, t.missed = "**no**", true
	}
	t.rows = append(t.rows, append(cells, verdict))
	fmt.Fprintln(os.Stderr, line(t.rows[len(t.rows)-1]))
}

var started = time.Now()

// Exit prints the table and how long it took, and ends the program: with 1 if a target was missed.
func (t *Table) Exit() {
	fmt.Printf("\n%s\n%s|\n", line(append(t.Columns, "Met")), strings.Repeat("| --- ", len(t.Columns)+1))
	for _, row := range t.rows {
		fmt.Println(line(row))
	}
	fmt.Printf("\nThe run took %v.\n", time.Since(started).Round(time.Second))
	if t.missed {
		os.Exit(1)
	}
	os.Exit(0)
}

func line(cells []string) string { return "| " + strings.Join(cells, " | ") + " |" }

// Machine names the processor.
func Machine() string {
	name := regexp.MustCompile(`model name\s*: (.*)`).FindSubmatch(Must(os.ReadFile("/proc/cpuinfo")))
	kernel := Must(os.ReadFile("/proc/sys/kernel/osrelease"))
	return fmt.Sprintf("%d cores of %s, Linux %s", runtime.NumCPU(), name[1], strings.TrimSpace(string(kernel)))
}
