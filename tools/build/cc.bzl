"""The C++ rules that the project uses: the native ones, with a precompiled header and unity builds."""

load("@bazel_tools//tools/cpp:toolchain_utils.bzl", "find_cpp_toolchain", "use_cpp_toolchain")

# Tests are compiled without optimization, which is much quicker. The code under test has it.
TEST_COPTS = ["-O0", "-U_FORTIFY_SOURCE", "-DCUTTLE_TEST"]

def _precompiled_header(ctx):
    toolchain = find_cpp_toolchain(ctx)
    features = cc_common.configure_features(ctx = ctx, cc_toolchain = toolchain)
    libraries = cc_common.merge_cc_infos(cc_infos = [dep[CcInfo] for dep in ctx.attr.deps])

    # GCC looks for NAME.h.gch beside NAME.h.
    header = ctx.actions.declare_file(ctx.label.name + ".h")
    compiled = ctx.actions.declare_file(ctx.label.name + ".h.gch")
    ctx.actions.expand_template(template = ctx.file.src, output = header)

    variables = cc_common.create_compile_variables(
        cc_toolchain = toolchain,
        feature_configuration = features,
        source_file = header.path,
        output_file = compiled.path,
        system_include_directories = libraries.compilation_context.system_includes,
        user_compile_flags = ctx.fragments.cpp.copts + ctx.attr.copts + ["-xc++-header"],
        use_pic = True,
    )
    action = {"action_name": "c++-compile", "feature_configuration": features}
    ctx.actions.run(
        executable = cc_common.get_tool_for_action(**action),
        arguments = cc_common.get_memory_inefficient_command_line(variables = variables, **action),
        inputs = depset([header], transitive = [libraries.compilation_context.headers]),
        outputs = [compiled],
        mnemonic = "CppPrecompile",
        use_default_shell_env = True,
    )
    own = CcInfo(compilation_context = cc_common.create_compilation_context(headers = depset([header, compiled])))
    return [DefaultInfo(files = depset([compiled])), cc_common.merge_cc_infos(cc_infos = [own, libraries])]

precompiled_header = rule(
    implementation = _precompiled_header,
    attrs = {
        "copts": attr.string_list(),
        "deps": attr.label_list(providers = [CcInfo]),
        "src": attr.label(allow_single_file = True),
    },
    fragments = ["cpp"],
    toolchains = use_cpp_toolchain(),
)

def _target(rule, name, srcs = [], deps = [], copts = [], testonly = False, unity = True, **kwargs):
    """Compiles the target's sources as one translation unit, after the precompiled header.

    Most of a file's time goes into the headers and templates that its neighbours also use, so this
    is several times quicker. Names in anonymous namespaces must differ within a target. clang-tidy
    still reads each file alone, and so finds an include that is missing.
    """
    header = "for_tests" if testonly else "for_product"
    copts = (TEST_COPTS if testonly else []) + copts + ["-include", "$(BINDIR)/tools/build/%s.h" % header, "-Winvalid-pch"]
    deps = deps + ["//tools/build:" + header]

    # The compiler is given the last source, and includes the others first.
    included = [src for src in srcs if src.endswith(".cc")][:-1] if unity else []
    if included:
        native.cc_library(
            name = name + "_included",
            textual_hdrs = included,
            testonly = testonly,
            visibility = ["//visibility:private"],
        )

        # Through `deps`, a library's sources would be inputs of all that depends on it.
        if rule == native.cc_library:
            kwargs["implementation_deps"] = kwargs.get("implementation_deps", []) + [name + "_included"]
        else:
            deps = deps + [name + "_included"]
        srcs = [src for src in srcs if src not in included]
        copts = copts + ["-Wno-subobject-linkage"]
        for src in included:
            copts = copts + ["-include", native.package_name() + "/" + src]

    rule(name = name, srcs = srcs, deps = deps, copts = copts, testonly = testonly, **kwargs)

def cc_library(name, **kwargs):
    _target(native.cc_library, name, **kwargs)

def folder_library(name, srcs = [], exclude = [], **kwargs):
    """The library of every source and header in this folder, except tests and the patterns of `exclude`."""
    cc_library(
        name = name,
        # A generated file must come last, for tools/compile_commands to know it by its path.
        srcs = native.glob(["*.cc"], exclude = exclude + ["*_test.cc"]) + srcs,
        hdrs = native.glob(["*.h"], exclude = exclude),
        **kwargs
    )

def cc_binary(name, deps = [], **kwargs):
    _target(native.cc_binary, name, deps = deps + ["//tools/sanitizers"], **kwargs)

def cc_test(name, deps = [], size = "medium", **kwargs):
    """A GoogleTest program. It needs no main()."""
    deps = deps + ["//tools/sanitizers", "@libs//:gtest_main"]
    _target(native.cc_test, name, deps = deps, size = size, testonly = True, **kwargs)
