"""Programs that hold fuzzers."""

load("//tools/build:cc.bzl", "cc_binary", "cc_library", "cc_test")

# Quick enough to run millions of times, and to build.
COPTS = ["-O1", "-mvzeroupper"]

def fuzzers(name, deps):
    """The fuzzers of a folder: NAME_test replays their seeds, and NAME_engine fuzzes."""
    cc_library(
        name = name + "_fuzzers",
        srcs = native.glob([name + "/*.cc", name + "/*.h"]),
        copts = COPTS,
        deps = deps + [":fuzzer"],
        alwayslink = True,
    )
    cc_test(
        name = name + "_test",
        data = native.glob([name + "/*.seeds"]),
        env = {"SEEDS": native.package_name() + "/" + name},
        deps = [name + "_fuzzers", ":replay"],
    )
    cc_binary(
        name = name + "_engine",
        tags = ["manual"],
        deps = [name + "_fuzzers", ":engine"],
    )
