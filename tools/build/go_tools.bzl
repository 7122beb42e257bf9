"""A repository that installs the test packages and the Go modules when a test first needs them."""

load(":packages.bzl", "install_packages")

# What tools/go sets.
_VARIABLES = ["CGO_ENABLED", "GOCACHE", "GOFLAGS", "GOMODCACHE", "GOPATH", "GOROOT", "GOTOOLCHAIN", "GOWORK"]

# Tests install these modules' CRDs and import nothing of them. tests/harness/kubernetes.go has the same list.
_CRD_MODULES = [
    "sigs.k8s.io/gateway-api@v1.4.1",
    "sigs.k8s.io/gateway-api@v1.6.1",
    "sigs.k8s.io/gateway-api-inference-extension@v1.6.2",
]

def _go_tools(ctx):
    prefix = install_packages(ctx, Label("//tools:packages/test.txt"))
    for label in ["//tests:go.mod", "//tests:go.sum", "//tools:go"]:
        ctx.watch(Label(label))

    def go(*args):
        result = ctx.execute([ctx.path(Label("//tools:go"))] + list(args), timeout = 1800)
        if result.return_code != 0:
            fail("go %s failed. Check that the Go module proxy is reachable.\n%s" % (" ".join(args), result.stderr))
        return result.stdout.strip()

    ctx.report_progress("Downloading the Go modules")
    go("mod", "download")
    go("mod", "download", *_CRD_MODULES)
    ctx.file("BUILD.bazel")
    ctx.file("paths.bzl", "PREFIX = %r\nGO_ENV = %r\nGATEWAY_API = %r\n" % (
        prefix,
        json.decode(go("env", "-json", *_VARIABLES)),
        go("list", "-m", "-f", "{{.Dir}}", "sigs.k8s.io/gateway-api"),
    ))

go_tools = repository_rule(implementation = _go_tools)
