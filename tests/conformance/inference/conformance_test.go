// Package inference runs the Inference Extension's conformance suite, as published, against the
// cluster of the current kubeconfig. The script `../run` sets that cluster up and passes the suite's flags.
package inference

import (
	"testing"

	"sigs.k8s.io/gateway-api-inference-extension/conformance"
)

func TestConformance(t *testing.T) { conformance.RunConformance(t) }
