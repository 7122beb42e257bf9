package harness

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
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

const (
	gatewayAPIModule = "sigs.k8s.io/gateway-api"
	inferenceModule  = "sigs.k8s.io/gateway-api-inference-extension@v1.6.2"
)

// crdModules are downloaded for their CRDs alone: go.mod can name only one version of a module, and
// only one that is imported. tools/build/go_tools.bzl has the same list.
var crdModules = []string{gatewayAPIModule + "@v1.4.1", gatewayAPIModule + "@v1.6.1", inferenceModule}

func crdModuleDir(t testing.TB, module string) string {
	t.Helper()
	if !slices.Contains(crdModules, module) {
		t.Fatalf("%s is not one of %s", module, crdModules)
	}
	return filepath.Join(os.Getenv(modulesVar), module)
}

// GatewayCRDs returns the files of Gateway API's CRDs in a channel, "standard" or "experimental":
// those of some plurals, such as "httproutes" or "xbackends", or else all, with the channel's
// admission policies.
func GatewayCRDs(t testing.TB, channel string, plurals ...string) []string {
	t.Helper()
	return gatewayCRDsIn(t, os.Getenv(gatewayAPIVar), channel, plurals)
}

func gatewayCRDsIn(t testing.TB, moduleDir, channel string, plurals []string) (files []string) {
	t.Helper()
	if len(plurals) == 0 {
		plurals = []string{"*"}
	}
	for _, plural := range plurals {
		// The groups end in k8s.io and x-k8s.io.
		pattern := filepath.Join(moduleDir, "config/crd", channel, "gateway.networking.*k8s.io_"+plural+".yaml")
		found, _ := filepath.Glob(pattern)
		if len(found) == 0 {
			t.Fatalf("no file matches %s", pattern)
		}
		files = append(files, found...)
	}
	return files
}

// InstallGatewayAPI installs GatewayCRDs, or upgrades older ones, and waits until they are served.
func (k *Kubernetes) InstallGatewayAPI(channel string, plurals ...string) {
	k.t.Helper()
	k.installCRDs(GatewayCRDs(k.t, channel, plurals...)...)
}

// InstallOlderGatewayAPI is InstallGatewayAPI for the version "v1.4.1" or "v1.6.1".
func (k *Kubernetes) InstallOlderGatewayAPI(version, channel string, plurals ...string) {
	k.t.Helper()
	k.installCRDs(gatewayCRDsIn(k.t, crdModuleDir(k.t, gatewayAPIModule+"@"+version), channel, plurals)...)
}

// InstallInferencePools installs the Inference Extension's InferencePool CRD, and waits until it is served.
func (k *Kubernetes) InstallInferencePools() {
	k.t.Helper()
	k.installCRDs(filepath.Join(crdModuleDir(k.t, inferenceModule), "config/crd/bases/inference.networking.k8s.io_inferencepools.yaml"))
}

func (k *Kubernetes) installCRDs(files ...string) {
	k.t.Helper()
	args := []string{"apply", "--server-side", "--validate=false"}
	for _, file := range files {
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
