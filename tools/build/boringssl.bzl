"""BoringSSL, made fit to share a process with OpenSSL. Set up only for --config=boringssl."""

load(":packages.bzl", "install_packages")

_BUILD = """
cc_library(
    name = "boringssl",
    srcs = ["lib/libcuttle_ssl.so", "lib/libcuttle_crypto.so"],
    hdrs = glob(["include/**/*.h"]),
    # This gives -I, which comes before the -isystem that holds OpenSSL's headers.
    strip_include_prefix = "include",
    visibility = ["@cuttle//common:__pkg__"],
)

exports_files(["BoringSSL.txt", "lib/libcuttle_ssl.so", "lib/libcuttle_crypto.so"])
"""

def _boringssl(ctx):
    ctx.getenv("BORINGSSL_ROOT")
    script = Label(":prefix_boringssl")
    ctx.watch(script)
    result = ctx.execute([ctx.path(script), install_packages(ctx, Label("//tools:packages/boringssl.txt"))])
    if result.return_code != 0:
        fail(result.stderr)
    ctx.file("BUILD.bazel", _BUILD, executable = False)

boringssl = repository_rule(implementation = _boringssl)
