// Verdict decides whether a whole run of the suite passed. It reads the output of `go test -json`,
// prints each result as it comes, and then compares the results with the suite's report.
//
// The report alone is not enough. The suite writes it before its parallel tests have run, and counts
// those as passed.
//
//	go test -json . -args -report-output FILE ... | verdict FILE
package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	confv1 "sigs.k8s.io/gateway-api/conformance/apis/v1"
	"sigs.k8s.io/gateway-api/conformance/tests"
	"sigs.k8s.io/gateway-api/conformance/utils/suite"
	"sigs.k8s.io/gateway-api/pkg/features"
	"sigs.k8s.io/yaml"
)

var profiles = []suite.ConformanceProfile{
	suite.GatewayHTTPConformanceProfile,
	suite.GatewayGRPCConformanceProfile,
	suite.GatewayTLSConformanceProfile,
	suite.GatewayTCPConformanceProfile,
	suite.GatewayUDPConformanceProfile,
}

// results holds "pass", "fail" or "skip" by a test's short name. The package's own has the name "".
type results map[string]string

func main() {
	if len(os.Args) != 2 {
		fmt.Fprintln(os.Stderr, "usage: go test -json ... | verdict REPORT")
		os.Exit(2)
	}
	got, streamErr := follow(os.Stdin, os.Stdout)
	report, reportErr := readReport(os.Args[1])
	wanted := gatewayTests()
	if err := errors.Join(streamErr, reportErr, allPassed(wanted, got), agrees(report, wanted, got)); err != nil {
		fmt.Fprintf(os.Stderr, "Not conformant:\n%v\n", err)
		os.Exit(1)
	}
	fmt.Printf("All %d gateway tests passed, and the report agrees.\n", len(wanted))
}

// gatewayTests returns every test of the suite but those of a service mesh.
func gatewayTests() []suite.ConformanceTest {
	return slices.DeleteFunc(slices.Clone(tests.ConformanceTests), func(test suite.ConformanceTest) bool {
		return slices.Contains(test.Features, features.SupportMesh)
	})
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

func readReport(path string) (report confv1.ConformanceReport, err error) {
	text, err := os.ReadFile(path)
	if err == nil {
		err = yaml.UnmarshalStrict(text, &report)
	}
	return report, err
}

func allPassed(wanted []suite.ConformanceTest, got results) error {
	var faults []error
	if got[""] != "pass" {
		faults = append(faults, errors.New("go test did not pass"))
	}
	for _, test := range wanted {
		if result := got[test.ShortName]; result != "pass" {
			faults = append(faults, fmt.Errorf("the result of %s is %q", test.ShortName, result))
		}
	}
	for name := range got {
		if strings.Contains(name, "/") {
			faults = append(faults, fmt.Errorf("the subtest %s was skipped", name))
		}
	}
	return errors.Join(faults...)
}

// agrees requires that the report counts what really passed, and has every feature of every profile.
func agrees(report confv1.ConformanceReport, wanted []suite.ConformanceTest, got results) error {
	var faults []error
	for _, profile := range profiles {
		var core, extended confv1.Statistics
		for _, test := range wanted {
			switch {
			case profile.CoreFeatures.HasAll(test.Features...):
				count(&core, got[test.ShortName])
			case profile.CoreFeatures.Union(profile.ExtendedFeatures).HasAll(test.Features...):
				count(&extended, got[test.ShortName])
			}
		}

		index := slices.IndexFunc(report.ProfileReports, func(p confv1.ProfileReport) bool { return p.Name == string(profile.Name) })
		if index < 0 {
			faults = append(faults, fmt.Errorf("the report lacks %s", profile.Name))
			continue
		}
		claim := report.ProfileReports[index]
		if claim.Extended == nil {
			claim.Extended = &confv1.ExtendedStatus{}
		}
		if claim.Core.Statistics != core || claim.Extended.Statistics != extended {
			faults = append(faults, fmt.Errorf("%s: the report has core %+v and extended %+v, but go test had %+v and %+v",
				profile.Name, claim.Core.Statistics, claim.Extended.Statistics, core, extended))
		}
		if lacking := claim.Extended.UnsupportedFeatures; len(lacking) > 0 {
			faults = append(faults, fmt.Errorf("%s: the GatewayClass does not claim %v", profile.Name, lacking))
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
