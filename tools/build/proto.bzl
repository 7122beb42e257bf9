"""C++ libraries from .proto files."""

load(":cc.bzl", "cc_library")

def _generate(name, srcs, extension, flags, tools):
    outs = [src.removesuffix(".proto") + extension + suffix for src in srcs for suffix in (".h", ".cc")]
    native.genrule(
        name = name + "_generated",
        srcs = native.glob(["**/*.proto"]),
        outs = outs,
        cmd = "$(location @libs//:bin/protoc) -I %s %s %s" % (native.package_name(), flags, " ".join(srcs)),
        tools = ["@libs//:bin/protoc"] + tools,
    )
    return {
        "hdrs": [out for out in outs if out.endswith(".h")],
        "includes": ["."],
        "srcs": [out for out in outs if out.endswith(".cc")],
        # protoc uses the same static names in every file.
        "unity": False,
    }

def cc_messages(name, srcs, deps = [], **kwargs):
    """The messages of `srcs`, which are paths below this package."""
    files = _generate(name, srcs, ".pb", "--cpp_out=$(RULEDIR)", [])
    cc_library(name = name, deps = deps + ["@libs//:protobuf"], **(files | kwargs))

def cc_services(name, srcs, deps, **kwargs):
    """The gRPC stubs of `srcs`. Their headers are slow to compile: include them in few files."""
    plugin = "@libs//:bin/grpc_cpp_plugin"
    flags = "--plugin=protoc-gen-grpc=$(location %s) --grpc_out=$(RULEDIR)" % plugin
    files = _generate(name, srcs, ".grpc.pb", flags, [plugin])
    cc_library(name = name, deps = deps + ["@libs//:grpc"], **(files | kwargs))
