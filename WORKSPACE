workspace(name = "cuttle")

# Bazel's own tools load these three rule sets. The stubs keep it from downloading them.
local_repository(
    name = "bazel_skylib",
    path = "tools/build/stubs/bazel_skylib",
)

local_repository(
    name = "rules_cc",
    path = "tools/build/stubs/rules_cc",
)

local_repository(
    name = "rules_python",
    path = "tools/build/stubs/rules_python",
)

load("//tools/build:packages.bzl", "packages")

packages(
    name = "libs",
    build_file = "//tools/build:libs.BUILD",
    list = "//tools:packages/build.txt",
)

load("//tools/build:apr.bzl", "apr")

apr(name = "apr")

load("//tools/build:go_tools.bzl", "go_tools")

go_tools(name = "go_tools")

load("//tools/build:rust_tools.bzl", "rust_tools")

rust_tools(name = "rust_tools")

load("//tools/build:crates.bzl", "crates")

crates(name = "crates")

load("//tools/build:libfuzzer.bzl", "libfuzzer")

libfuzzer(name = "libfuzzer")

load("//tools/build:prefix.bzl", "prefix")

prefix(
    name = "build_packages",
    list = "//tools:packages/build.txt",
)

prefix(
    name = "deploy_packages",
    list = "//tools:packages/deploy.txt",
)

prefix(
    name = "helm_packages",
    list = "//tools:packages/helm.txt",
)

prefix(
    name = "monitoring_packages",
    list = "//tools:packages/monitoring.txt",
)

prefix(
    name = "nginx_packages",
    list = "//tools:packages/nginx.txt",
)
