"""A repository of conda-forge packages, installed when a target first needs it."""

def install_packages(ctx, list):
    """Installs a list from tools/packages.

    Args:
      ctx: the repository context.
      list: the label of the list.

    Returns:
      The folder that holds the packages.
    """
    ctx.getenv("CUTTLE_CACHE")
    name = ctx.path(list).basename.removesuffix(".txt")
    ctx.watch(list)
    ctx.watch(list.same_package_label("packages/%s.lock" % name))
    ctx.report_progress("Installing the %s packages" % name)
    result = ctx.execute([ctx.path(Label("//tools:env")), name], timeout = 3600, quiet = False)
    if result.return_code != 0:
        fail("tools/env %s failed; its message is above" % name)
    return result.stdout.strip()

def _packages(ctx):
    prefix = install_packages(ctx, ctx.attr.list)

    # Bazel refuses include paths outside its own root.
    ctx.symlink(prefix + "/include", "include")
    ctx.symlink(prefix + "/bin", "bin")
    ctx.template("BUILD.bazel", ctx.attr.build_file, executable = False)

packages = repository_rule(
    implementation = _packages,
    attrs = {
        "build_file": attr.label(mandatory = True),
        "list": attr.label(mandatory = True),
    },
)
