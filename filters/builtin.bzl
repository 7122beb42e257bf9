"""The rule for a filter that is linked into Cuttle. common/entries.h lists its id."""

load("//tools/build:cc.bzl", "folder_library")

def builtin_filter(name, deps = [], visibility = []):
    """All of this folder but its tests, with the SDK and what every filter shares."""
    folder_library(
        name = name,
        visibility = ["//filters:__pkg__"] + visibility,
        deps = deps + ["//filters/common", "//filters/sdk", "@libs//:abseil"],
    )
