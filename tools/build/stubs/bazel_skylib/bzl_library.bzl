"""Bazel's own tools declare bzl_library targets, which nothing here builds."""

def bzl_library(name, **_kwargs):
    native.filegroup(name = name)
