package harness

import (
	"path/filepath"
	"reflect"
	"runtime"
	"testing"
)

// RunScenarios runs each function as a subtest of the function's name, with a scene of its own.
func RunScenarios[Scene any](t *testing.T, parallel bool, newScene func(*testing.T) Scene, scenarios ...func(Scene)) {
	for _, scenario := range scenarios {
		name := filepath.Ext(runtime.FuncForPC(reflect.ValueOf(scenario).Pointer()).Name())[1:]
		t.Run(name, func(t *testing.T) {
			if parallel {
				t.Parallel()
			}
			scenario(newScene(t))
		})
	}
}
