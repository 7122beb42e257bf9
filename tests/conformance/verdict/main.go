// Verdict decides whether a whole run of a suite passed. It reads the output of `go test -json`,
// prints each result as it comes, and then compares the results with the suite's report.
//
// The report alone is not enough. It leaves out tests whose features are not claimed or are in no
// profile, and says nothing of subtests that were skipped.
//
//	go test -json . -args -report-output FILE ... | verdict gateway|inference FILE
package main

import (
	"errors"
	"fmt"
	"os"

	confv1 "sigs.k8s.io/gateway-api/conformance/apis/v1"
	"sigs.k8s.io/yaml"
)

var judges = map[string]func(confv1.ConformanceReport, results) error{
	"gateway":   judgeGateway,
	"inference": judgeInference,
}

func main() {
	if len(os.Args) != 3 || judges[os.Args[1]] == nil {
		fmt.Fprintln(os.Stderr, "usage: go test -json ... | verdict gateway|inference REPORT")
		os.Exit(2)
	}
	suite := os.Args[1]
	got, streamErr := follow(os.Stdin, os.Stdout)
	report, reportErr := readReport(os.Args[2])
	if err := errors.Join(streamErr, reportErr, judges[suite](report, got)); err != nil {
		fmt.Fprintf(os.Stderr, "Not conformant:\n%v\n", err)
		os.Exit(1)
	}
	passed := 0
	for _, name := range got.tests() {
		if got[name] == "pass" {
			passed++
		}
	}
	fmt.Printf("All %d %s tests passed, and the report agrees.\n", passed, suite)
}

// readReport reads either suite's report. The Inference Extension's has one more field.
func readReport(path string) (confv1.ConformanceReport, error) {
	var report struct {
		confv1.ConformanceReport
		GatewayAPIInferenceExtensionVersion string
	}
	text, err := os.ReadFile(path)
	if err == nil {
		err = yaml.UnmarshalStrict(text, &report)
	}
	return report.ConformanceReport, err
}
