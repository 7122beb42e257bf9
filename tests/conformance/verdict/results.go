package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	confv1 "sigs.k8s.io/gateway-api/conformance/apis/v1"
)

// results holds "pass", "fail" or "skip" by a test's short name. The package's own has the name "",
// and a subtest that was skipped has its path.
type results map[string]string

// tests returns the names of the tests that ended, without the package and the subtests.
func (r results) tests() (names []string) {
	for name := range r {
		if name != "" && !strings.Contains(name, "/") {
			names = append(names, name)
		}
	}
	return names
}

// follow prints a line for each test that ends, and the end of the output of whatever failed.
func follow(events io.Reader, progress io.Writer) (results, error) {
	got, output := results{}, map[string][]string{}
	for decoder := json.NewDecoder(events); ; {
		var event struct {
			Action, Test, Output string
			Elapsed              float64
		}
		if err := decoder.Decode(&event); err == io.EOF {
			return got, nil
		} else if err != nil {
			return got, fmt.Errorf("reading go test's output: %w", err)
		}
		_, path, _ := strings.Cut(event.Test, "/")
		name, _, isSubtest := strings.Cut(path, "/")
		switch event.Action {
		case "output", "build-output":
			output[event.Test] = append(output[event.Test], event.Output)
		case "pass", "fail", "skip":
			if lines := output[event.Test]; event.Action == "fail" {
				fmt.Fprint(progress, "    "+strings.Join(lines[max(0, len(lines)-30):], "    "))
			}
			if isSubtest && event.Action == "skip" {
				got[path] = event.Action
			}
			if isSubtest || name == "" && event.Test != "" {
				continue
			}
			got[name] = event.Action
			if name != "" && event.Action != "skip" {
				fmt.Fprintf(progress, "--- %s: %s (%.2fs)\n", strings.ToUpper(event.Action), name, event.Elapsed)
			}
		}
	}
}

func allPassed(wanted []string, got results) error {
	var faults []error
	if got[""] != "pass" {
		faults = append(faults, errors.New("go test did not pass"))
	}
	for _, name := range wanted {
		if result := got[name]; result != "pass" {
			faults = append(faults, fmt.Errorf("the result of %s is %q", name, result))
		}
	}
	for name := range got {
		if strings.Contains(name, "/") {
			faults = append(faults, fmt.Errorf("the subtest %s was skipped", name))
		}
	}
	return errors.Join(faults...)
}

func count(statistics *confv1.Statistics, result string) {
	switch result {
	case "pass":
		statistics.Passed++
	case "fail":
		statistics.Failed++
	default:
		statistics.Skipped++
	}
}
