"""Go tests, built by the go command itself: no rule set has to be downloaded."""

load("@go_tools//:paths.bzl", "GATEWAY_API", "GO_ENV", "PREFIX")
load("@helm_packages//:prefix.bzl", HELM = "PREFIX")

_MODULE = "tests"

def _go_test(ctx):
    program = ctx.actions.declare_file(ctx.label.name)
    ctx.actions.run_shell(
        command = 'exec "$1" test -C "$2" -c -vet=off -o "$PWD/$3" "./$4"',
        arguments = [GO_ENV["GOROOT"] + "/bin/go", _MODULE, program.path, ctx.label.package.removeprefix(_MODULE + "/")],
        inputs = ctx.files.srcs + ctx.files._module,
        outputs = [program],
        # GOROOT is the toolchain that tools/go fetched, so there is no other to look for.
        env = GO_ENV | {"GOPROXY": "off", "GOTOOLCHAIN": "local"},
        # Go keeps a cache of its own outside the checkout. go.sum and GOROOT pin what it reads there.
        execution_requirements = {"no-sandbox": ""},
        mnemonic = "GoTest",
    )
    env = {name: ctx.expand_location(value, ctx.attr.data) for name, value in ctx.attr.env.items()}
    return [
        DefaultInfo(executable = program, runfiles = ctx.runfiles(ctx.files.data)),
        RunEnvironmentInfo(environment = env, inherited_environment = ["CI"]),
    ]

_go_program_test = rule(
    implementation = _go_test,
    attrs = {
        "data": attr.label_list(allow_files = True),
        "env": attr.string_dict(),
        "srcs": attr.label_list(allow_files = [".go"]),
        "_module": attr.label(default = "//tests:module"),
    },
    test = True,
)

def go_test(name, srcs = [], size = "medium", **kwargs):
    """The tests of the Go package in this folder. `srcs` names the other packages that it imports."""
    _go_program_test(name = name, srcs = native.glob(["*.go"]) + srcs, args = ["-test.v"], size = size, **kwargs)

def integration_test(name, agent = True, chart = False, data = [], env = {}, **kwargs):
    """A go_test on //tests/harness. One that runs only cuttle-proxy says `agent = False`.

    Args:
      name: the target's name.
      agent: whether the test runs the agent.
      chart: whether it renders the Helm chart.
      data: other files that it reads.
      env: other variables that it gets.
      **kwargs: for go_test.
    """
    files = {
        "CUTTLE_DESCRIPTORS": "//api/proto:descriptors",
        "CUTTLE_MINICLUSTER": "//tests/cluster:minicluster",
        "CUTTLE_PROXY": "//proxy",
    } | ({"CUTTLE_AGENT": "//agent"} if agent else {}) | ({"CUTTLE_CHART": "//deploy/helm:chart"} if chart else {})
    env = env | {variable: "$(rootpath %s)" % label for variable, label in files.items()}
    go_test(
        name = name,
        srcs = ["//tests/harness"],
        data = data + files.values(),
        env = env | {
            "CUTTLE_GATEWAY_API": GATEWAY_API,
            "CUTTLE_GO_MODULES": GO_ENV["GOMODCACHE"],
            "CUTTLE_HELM": HELM + "/bin/helm",
            "CUTTLE_TEST_TOOLS": PREFIX,
        },
        size = "medium",
        timeout = "long",
        **kwargs
    )
