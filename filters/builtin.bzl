"""The rule for a filter that is linked into Cuttle. builtin.cc gives it its id."""

load("//tools/build:cc.bzl", "cc_library")

def builtin_filter(name, deps = [], visibility = []):
    """All of this folder but its tests, with the SDK and what every filter shares."""
    cc_library(
        name = name,
        srcs = native.glob(["*.cc"], exclude = ["*_test.cc"]),
        hdrs = native.glob(["*.h"]),
        visibility = ["//filters:__pkg__"] + visibility,
        deps = deps + ["//filters/common", "//filters/sdk", "@libs//:abseil"],
    )
