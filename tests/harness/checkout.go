package harness

import "path/filepath"

// InCheckout returns the absolute path of a file of the project. Under Bazel, which runs a test in
// the root of its data, the test must list the file there.
func InCheckout(path string) string { return filepath.Join(checkout(), path) }
