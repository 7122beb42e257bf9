"""Files made by Cargo itself: no rule set has to be downloaded."""

load("@rust_tools//:paths.bzl", "CACHE")

def _cargo_output(ctx):
    ctx.actions.run(
        executable = ctx.file._cargo,
        arguments = [ctx.label.package, ctx.attr.verb, ctx.outputs.out.path],
        inputs = ctx.files.srcs + ctx.files._toolchain,
        outputs = [ctx.outputs.out],
        env = {"CUTTLE_CACHE": CACHE},
        use_default_shell_env = True,
        # Cargo keeps its output outside the checkout. Cargo.lock and rust.lock pin what it reads there.
        execution_requirements = {"no-sandbox": ""},
        mnemonic = "Cargo",
        progress_message = "Making %{output} with Cargo, which takes minutes the first time",
    )
    return [DefaultInfo(files = depset([ctx.outputs.out]), runfiles = ctx.runfiles([ctx.outputs.out]))]

cargo_output = rule(
    doc = "The file that `tools/cargo CRATE VERB FILE` writes for the crate in this folder.",
    implementation = _cargo_output,
    attrs = {
        "out": attr.output(mandatory = True),
        "srcs": attr.label_list(allow_files = True),
        "verb": attr.string(mandatory = True),
        "_cargo": attr.label(default = "//tools:cargo", allow_single_file = True),
        "_toolchain": attr.label_list(
            default = ["//tools:env", "//tools:packages/rust.lock", "//tools:packages/rust.txt"],
            allow_files = True,
        ),
    },
)
