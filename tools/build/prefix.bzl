"""A repository that installs a list of tools/packages, and tells BUILD files where it is."""

load(":packages.bzl", "install_packages")

def _prefix(ctx):
    ctx.file("BUILD.bazel")

    # The folder is named after the list's content, so an action that names it reruns when that changes.
    ctx.file("prefix.bzl", "PREFIX = %r\n" % install_packages(ctx, ctx.attr.list))

prefix = repository_rule(implementation = _prefix, attrs = {"list": attr.label(mandatory = True)})
