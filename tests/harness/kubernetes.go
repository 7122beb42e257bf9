package harness

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// Kubernetes is a real etcd and kube-apiserver. No controllers run, so nothing is garbage-collected.
type Kubernetes struct {
	// minicluster's folder, and in it the kubeconfig of an administrator.
	Dir, Kubeconfig string

	t testing.TB
}

// StartKubernetes starts an empty cluster, with further flags for kube-apiserver. That takes
// seconds, so let subtests share one.
func StartKubernetes(t testing.TB, flags ...string) *Kubernetes {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "cluster")
	minicluster := os.Getenv(miniclusterVar)
	t.Cleanup(func() { Run(t, minicluster, "down", dir) })
	Run(t, "env", "MINICLUSTER_APISERVER_FLAGS="+strings.Join(flags, " "), minicluster, "up", dir, "--api-only")
	return &Kubernetes{dir, filepath.Join(dir, "kubeconfig"), t}
}

// For returns the same cluster, with helpers that fail a subtest instead.
func (k *Kubernetes) For(t testing.TB) *Kubernetes { return &Kubernetes{k.Dir, k.Kubeconfig, t} }

// Restart kills the API server, and returns when a new one is ready on the same data and address.
func (k *Kubernetes) Restart() {
	k.t.Helper()
	Run(k.t, os.Getenv(miniclusterVar), "restart", k.Dir)
}

// GatewayCRDs returns the files of Gateway API's CRDs in a channel, "standard" or "experimental":
// those of some plurals, or else all.
func GatewayCRDs(t testing.TB, channel string, plurals ...string) (files []string) {
	t.Helper()
	if len(plurals) == 0 {
		plurals = []string{"*"}
	}
	for _, plural := range plurals {
		pattern := filepath.Join(os.Getenv(gatewayAPIVar), "config/crd", channel, "gateway.networking.k8s.io_"+plural+".yaml")
		found, _ := filepath.Glob(pattern)
		if len(found) == 0 {
			t.Fatalf("no file matches %s", pattern)
		}
		files = append(files, found...)
	}
	return files
}

// InstallGatewayAPI installs GatewayCRDs, and waits until they are served.
func (k *Kubernetes) InstallGatewayAPI(channel string, plurals ...string) {
	k.t.Helper()
	args := []string{"apply", "--server-side", "--validate=false"}
	for _, file := range GatewayCRDs(k.t, channel, plurals...) {
		args = append(args, "--filename", file)
	}
	k.Kubectl(args...)
	k.Kubectl("wait", "crd", "--all", "--for", "condition=Established", "--timeout", Patience.String())
}

// TryKubectl runs kubectl as the administrator.
func (k *Kubernetes) TryKubectl(stdin string, args ...string) Result {
	k.t.Helper()
	own := []string{"--kubeconfig", k.Kubeconfig, "--cache-dir", filepath.Join(k.Dir, "cache")}
	return Try(k.t, stdin, "kubectl", append(own, args...)...)
}

// Kubectl runs a command that must succeed, and returns its standard output.
func (k *Kubernetes) Kubectl(args ...string) string {
	k.t.Helper()
	return k.mustRun("", args...)
}

// Apply creates or updates the objects of some YAML documents.
func (k *Kubernetes) Apply(yaml string) {
	k.t.Helper()
	k.mustRun(yaml, "apply", "--server-side", "--force-conflicts", "--filename", "-")
}

// Delete deletes the objects of some YAML documents.
func (k *Kubernetes) Delete(yaml string) {
	k.t.Helper()
	k.mustRun(yaml, "delete", "--ignore-not-found", "--wait=false", "--filename", "-")
}

// AwaitField waits until a JSONPath template gives a value. args name the object for `kubectl get`.
func (k *Kubernetes) AwaitField(template, want string, args ...string) {
	k.t.Helper()
	Eventually(k.t, func() error {
		if got := k.TryKubectl("", append([]string{"get", "--output", "jsonpath=" + template}, args...)...); got.Stdout != want {
			return fmt.Errorf("%s of %s is %q, want %q %s", template, args, got.Stdout, want, got.Stderr)
		}
		return nil
	})
}

func (k *Kubernetes) mustRun(stdin string, args ...string) string {
	k.t.Helper()
	result := k.TryKubectl(stdin, args...)
	if result.Code != 0 {
		k.t.Fatalf("kubectl %q: %s%s", args, result.Stderr, stdin)
	}
	return result.Stdout
}
