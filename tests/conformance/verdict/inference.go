package main

import (
	"errors"
	"fmt"

	confv1 "sigs.k8s.io/gateway-api/conformance/apis/v1"
)

// The Inference Extension's suite is a dependency of another module, ../inference, so its tests are
// counted here instead of listed. All are core tests of its one profile.
const (
	inferenceTests   = 14
	inferenceProfile = "Gateway"
)

// judgeInference returns every way in which a run of the Inference Extension's suite fell short.
func judgeInference(report confv1.ConformanceReport, got results) error {
	ran := got.tests()
	faults := []error{allPassed(ran, got)}
	if len(ran) != inferenceTests {
		faults = append(faults, fmt.Errorf("%d tests ended, but the suite has %d", len(ran), inferenceTests))
	}
	var core confv1.Statistics
	for _, name := range ran {
		count(&core, got[name])
	}
	if claims := report.ProfileReports; len(claims) != 1 || claims[0].Name != inferenceProfile {
		faults = append(faults, fmt.Errorf("the report lacks %s as its one profile", inferenceProfile))
	} else if claims[0].Core.Statistics != core {
		faults = append(faults, fmt.Errorf("the report has %+v, but go test had %+v", claims[0].Core.Statistics, core))
	}
	return errors.Join(faults...)
}
