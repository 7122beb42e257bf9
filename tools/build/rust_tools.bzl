"""A repository that installs Rust and downloads the crates when the Rhai module first needs them."""

load(":packages.bzl", "install_packages")

def _rust_tools(ctx):
    prefix = install_packages(ctx, Label("//tools:packages/rust.txt"))
    ctx.watch(Label("//filters/rhai:Cargo.lock"))
    ctx.report_progress("Downloading the crates")
    cargo = ctx.path(Label("//tools:cargo"))
    result = ctx.execute([cargo, "fetch", "--locked", "--target", "x86_64-unknown-linux-gnu"], timeout = 1800)
    if result.return_code != 0:
        fail("cargo fetch failed. Check that crates.io is reachable.\n" + result.stderr)
    ctx.file("BUILD.bazel")
    ctx.file("paths.bzl", "CACHE = %r\n" % prefix.rpartition("/env/")[0])

rust_tools = repository_rule(implementation = _rust_tools)
