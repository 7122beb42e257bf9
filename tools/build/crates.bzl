"""What Cargo builds of common/crates. It is a repository because Bazel must list the headers."""

load(":rust_tools.bzl", "cargo", "fetch_crates")

_CRATE = "common/crates"

_BUILD = """
package(default_visibility = ["//visibility:public"])

cc_library(
    name = "archive",
    srcs = ["libcuttle_crates.a"],
    linkopts = [
        # gRPC and libcurl load a library with BoringSSL's names, and would bind to these and crash.
        "-Wl,--exclude-libs,libcuttle_crates.a",
        "-Wl,--gc-sections",
        "-ldl",
        "-pthread",
    ],
)

cc_library(
    name = "boringssl",
    hdrs = glob(["include/openssl/**/*.h"]),
    # This gives -I, which comes before the -isystem that holds that library's headers.
    strip_include_prefix = "include",
    deps = [":archive"],
)

cc_library(
    name = "quiche",
    hdrs = ["include/quiche.h"],
    strip_include_prefix = "include",
    deps = [":archive"],
)
"""

def _crates(ctx):
    ctx.watch(Label("//tools:cargo"))
    for file in ["Cargo.toml", "quiche.patch", "src/lib.rs"]:
        ctx.watch(Label("//%s:%s" % (_CRATE, file)))
    fetch_crates(ctx, _CRATE)
    ctx.report_progress("Building BoringSSL and quiche, which takes minutes the first time")
    cargo(ctx, _CRATE, ["library", "libcuttle_crates.a"])
    cargo(ctx, _CRATE, ["headers", "include"])
    ctx.file("BUILD.bazel", _BUILD, executable = False)

crates = repository_rule(implementation = _crates)
