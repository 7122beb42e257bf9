package main

import (
	"errors"
	"fmt"
	"slices"

	confv1 "sigs.k8s.io/gateway-api/conformance/apis/v1"
	"sigs.k8s.io/gateway-api/conformance/tests"
	"sigs.k8s.io/gateway-api/conformance/utils/suite"
	"sigs.k8s.io/gateway-api/pkg/features"
)

var profiles = []suite.ConformanceProfile{
	suite.GatewayHTTPConformanceProfile,
	suite.GatewayGRPCConformanceProfile,
	suite.GatewayTLSConformanceProfile,
	suite.GatewayTCPConformanceProfile,
	suite.GatewayUDPConformanceProfile,
}

// judgeGateway returns every way in which a run of Gateway API's suite fell short.
func judgeGateway(report confv1.ConformanceReport, got results) error {
	wanted := gatewayTests()
	var names []string
	for _, test := range wanted {
		names = append(names, test.ShortName)
	}
	return errors.Join(allPassed(names, got), agrees(report, wanted, got))
}

// gatewayTests returns every test of the suite but those of a service mesh.
func gatewayTests() []suite.ConformanceTest {
	return slices.DeleteFunc(slices.Clone(tests.ConformanceTests), func(test suite.ConformanceTest) bool {
		return slices.Contains(test.Features, features.SupportMesh)
	})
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
