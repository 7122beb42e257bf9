"""The static libraries of tools/packages/apr.txt."""

load(":packages.bzl", "install_packages")

def _apr(ctx):
    prefix = install_packages(ctx, Label("//tools:packages/apr.txt"))
    ctx.symlink(prefix + "/include", "include")
    ctx.symlink(prefix + "/lib", "lib")
    ctx.template("BUILD.bazel", Label("//tools/build:apr.BUILD"), executable = False)
    ctx.file("prefix.bzl", "PREFIX = %r\n" % prefix)

apr = repository_rule(implementation = _apr)
