// Package conformance runs Gateway API's conformance suite, as published, against the cluster of
// the current kubeconfig. The script `run` sets that cluster up and passes the suite's flags.
package conformance

import (
	"testing"

	"sigs.k8s.io/gateway-api/conformance"
)

func TestConformance(t *testing.T) { conformance.RunConformance(t) }
