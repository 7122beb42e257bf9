package main

import (
	"fmt"
	"strings"
	"testing"

	confv1 "sigs.k8s.io/gateway-api/conformance/apis/v1"
)

func passedInferenceRun() results {
	got := results{"": "pass"}
	for i := range inferenceTests {
		got[fmt.Sprint("Test", i)] = "pass"
	}
	return got
}

func TestTheInferenceReportInTheProjectCoversTheWholeSuite(t *testing.T) {
	report, err := readReport("../inference-report.yaml")
	if err == nil {
		err = judgeInference(report, passedInferenceRun())
	}
	if err != nil {
		t.Error(err)
	}
}

func TestAnyShortfallOfInferenceIsNamed(t *testing.T) {
	for want, spoil := range map[string]func(results, *confv1.ProfileReport){
		"go test did not pass": func(got results, _ *confv1.ProfileReport) { got[""] = "fail" },
		`Test3 is "fail"`:      func(got results, _ *confv1.ProfileReport) { got["Test3"] = "fail" },
		`Test3 is "skip"`:      func(got results, _ *confv1.ProfileReport) { got["Test3"] = "skip" },
		"part was skipped":     func(got results, _ *confv1.ProfileReport) { got["Test3/part"] = "skip" },
		"13 tests ended":       func(got results, _ *confv1.ProfileReport) { delete(got, "Test3") },
		"but go test had":      func(_ results, claim *confv1.ProfileReport) { claim.Core.Passed-- },
		"the report lacks":     func(_ results, claim *confv1.ProfileReport) { claim.Name = "Other" },
	} {
		got, claim := passedInferenceRun(), confv1.ProfileReport{Name: inferenceProfile}
		claim.Core.Passed = inferenceTests
		spoil(got, &claim)
		err := judgeInference(confv1.ConformanceReport{ProfileReports: []confv1.ProfileReport{claim}}, got)
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("the verdict is %v, want %q", err, want)
		}
	}
}
