"""libFuzzer's archive. Installed only for --config=fuzz."""

load(":packages.bzl", "install_packages")

_BUILD = """
cc_import(
    name = "libfuzzer",
    static_library = "libfuzzer.a",
    visibility = ["@cuttle//tests/fuzz:__pkg__"],
)
"""

def _libfuzzer(ctx):
    prefix = install_packages(ctx, Label("//tools:packages/fuzz.txt"))
    ctx.symlink(prefix + "/lib/clang/22/lib/linux/libclang_rt.fuzzer_no_main-x86_64.a", "libfuzzer.a")
    ctx.file("BUILD.bazel", _BUILD, executable = False)

libfuzzer = repository_rule(implementation = _libfuzzer)
