"""A repository that installs Rust and downloads the crates when the Rhai module first needs them."""

load(":packages.bzl", "install_packages")

def cargo(ctx, crate, args):
    result = ctx.execute([ctx.path(Label("//tools:cargo")), crate] + args, timeout = 3600)
    if result.return_code != 0:
        fail("tools/cargo %s %s failed:\n%s" % (crate, args[0], result.stderr))

def fetch_crates(ctx, crate):
    """Installs Rust and what the crate in this folder depends on. Returns the cache's folder."""
    prefix = install_packages(ctx, Label("//tools:packages/rust.txt"))
    ctx.watch(Label("//%s:Cargo.lock" % crate))
    ctx.report_progress("Downloading crates from crates.io")
    cargo(ctx, crate, ["fetch", "--locked", "--target", "x86_64-unknown-linux-gnu"])
    return prefix.rpartition("/env/")[0]

def _rust_tools(ctx):
    ctx.file("BUILD.bazel")
    ctx.file("paths.bzl", "CACHE = %r\n" % fetch_crates(ctx, "filters/rhai"))

rust_tools = repository_rule(implementation = _rust_tools)
