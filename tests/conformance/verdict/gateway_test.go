package main

import (
	"errors"
	"fmt"
	"io"
	"strings"
	"testing"

	confv1 "sigs.k8s.io/gateway-api/conformance/apis/v1"
)

// judge gives the verdict on the project's report, and a run in which all tests but one passed.
func judge(t *testing.T, odd, action string, edit func(*confv1.ConformanceReport)) error {
	t.Helper()
	var events strings.Builder
	for _, test := range gatewayTests() {
		if test.ShortName != odd {
			fmt.Fprintf(&events, `{"Action": "pass", "Test": "TestConformance/%s"}`, test.ShortName)
		}
	}
	fmt.Fprintf(&events, `{"Action": %q, "Test": "TestConformance/%s"} {"Action": "pass"}`, action, odd)
	got, streamErr := follow(strings.NewReader(events.String()), io.Discard)
	report, reportErr := readReport("../report.yaml")
	if err := errors.Join(streamErr, reportErr); err != nil {
		t.Fatal(err)
	}
	if edit != nil {
		edit(&report)
	}
	return judgeGateway(report, got)
}

func TestTheReportInTheProjectCoversTheWholeSuite(t *testing.T) {
	if err := judge(t, "HTTPRouteMatching", "pass", nil); err != nil {
		t.Error(err)
	}
}

func TestAnyShortfallIsNamed(t *testing.T) {
	const parallel = "GatewayStaticAddresses"
	for _, c := range []struct {
		want, test, action string
		edit               func(*confv1.ConformanceReport)
	}{
		{"but go test had", parallel, "fail", nil},
		{parallel + ` is "skip"`, parallel, "skip", nil},
		{parallel + ` is ""`, parallel, "run", nil},
		{"was skipped", parallel + "/part", "skip", nil},
		{"the report lacks", parallel, "pass", func(r *confv1.ConformanceReport) { r.ProfileReports = r.ProfileReports[1:] }},
		{"does not claim [X]", parallel, "pass", func(r *confv1.ConformanceReport) {
			r.ProfileReports[0].Extended.UnsupportedFeatures = []string{"X"}
		}},
	} {
		if err := judge(t, c.test, c.action, c.edit); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("the verdict is %v, want %q", err, c.want)
		}
	}
}
