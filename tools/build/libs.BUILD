# One target per library of tools/packages/build.txt.

package(default_visibility = ["//visibility:public"])

exports_files([
    "bin/grpc_cpp_plugin",
    "bin/protoc",
])

# Abseil is some ninety shared objects. A program keeps only those that it calls.
ABSEIL = [
    "base",
    "city",
    "civil_time",
    "cord",
    "cord_internal",
    "cordz_functions",
    "cordz_handle",
    "cordz_info",
    "die_if_null",
    "failure_signal_handler",
    "hash",
    "hashtablez_sampler",
    "int128",
    "kernel_timeout_internal",
    "leak_check",
    "log_entry",
    "log_globals",
    "log_initialize",
    "log_internal_check_op",
    "log_internal_conditions",
    "log_internal_format",
    "log_internal_globals",
    "log_internal_log_sink_set",
    "log_internal_message",
    "log_internal_nullguard",
    "log_severity",
    "log_sink",
    "random_distributions",
    "random_internal_entropy_pool",
    "random_internal_platform",
    "random_internal_randen",
    "random_internal_randen_hwaes",
    "random_internal_randen_hwaes_impl",
    "random_internal_randen_slow",
    "random_internal_seed_material",
    "random_seed_gen_exception",
    "random_seed_sequences",
    "raw_hash_set",
    "raw_logging_internal",
    "source_location",
    "spinlock_wait",
    "status",
    "status_builder",
    "statusor",
    "str_format_internal",
    "strings",
    "strings_internal",
    "symbolize",
    "synchronization",
    "throw_delegate",
    "time",
    "time_zone",
    "vlog_config_internal",
]

# name: (headers, shared objects, dependencies)
LIBRARIES = {
    "abseil": (
        ["absl/**"],
        ["absl_" + part for part in ABSEIL],
        [],
    ),
    "benchmark": (
        ["benchmark/**"],
        ["benchmark"],
        [],
    ),
    "brotli": (
        ["brotli/**"],
        ["brotlienc"],
        [],
    ),
    "cares": (
        ["ares*.h"],
        ["cares"],
        [],
    ),
    "cli11": (
        ["CLI/**"],
        [],
        [],
    ),
    "crypt": (
        ["crypt.h"],
        ["crypt"],
        [],
    ),
    "curl": (
        ["curl/**"],
        ["curl"],
        [],
    ),
    "event": (
        ["event2/**"],
        ["event_core"],
        [],
    ),
    "event_http": (
        [],
        ["event_extra"],
        [":event"],
    ),
    "grpc": (
        [
            "grpc/**",
            "grpcpp/**",
        ],
        [
            "grpc++",
            "grpc",
            "gpr",
        ],
        [":protobuf"],
    ),
    "gtest": (
        [
            "gmock/**",
            "gtest/**",
        ],
        [
            "gmock",
            "gtest",
        ],
        [],
    ),
    "hiredis": (
        ["hiredis/**"],
        ["hiredis"],
        [],
    ),
    "icu": (
        ["unicode/**"],
        ["icuuc"],
        [],
    ),
    "nghttp2": (
        ["nghttp2/**"],
        ["nghttp2"],
        [],
    ),
    "opentelemetry": (
        ["opentelemetry/**"],
        [
            "opentelemetry_common",
            "opentelemetry_exporter_otlp_grpc",
            "opentelemetry_exporter_otlp_grpc_client",
            "opentelemetry_exporter_otlp_http",
            "opentelemetry_otlp_recordable",
            "opentelemetry_proto",
            "opentelemetry_proto_grpc",
            "opentelemetry_resources",
            "opentelemetry_trace",
        ],
        [],
    ),
    "prometheus": (
        ["prometheus/**"],
        ["prometheus-cpp-core"],
        [],
    ),
    "protobuf": (
        [
            "google/**",
            "utf8_*.h",
        ],
        [
            "protobuf",
            "utf8_validity",
        ],
        [":abseil"],
    ),
    "re2": (
        ["re2/**"],
        ["re2"],
        [":abseil"],
    ),
    "simdjson": (
        ["simdjson.h"],
        ["simdjson"],
        [],
    ),
    "toml": (
        ["toml++/**"],
        [],
        [],
    ),
    "uring": (
        [
            "liburing.h",
            "liburing/**",
        ],
        ["uring"],
        [],
    ),
    "yaml": (
        ["yaml-cpp/**"],
        ["yaml-cpp"],
        [],
    ),
    "zlib": (
        [
            "zconf.h",
            "zlib.h",
        ],
        ["z"],
        [],
    ),
    "zstd": (
        ["zstd*.h"],
        ["zstd"],
        [],
    ),
}

[
    cc_library(
        name = name,
        hdrs = glob(["include/" + pattern for pattern in headers]),
        includes = ["include"],
        linkopts = ["-Wl,--as-needed"] + ["-l" + lib for lib in libs] + ["-pthread"],
        deps = deps,
    )
    for name, (headers, libs, deps) in LIBRARIES.items()
]

cc_library(
    name = "grpc_reflection",
    linkopts = ["-Wl,--push-state,--no-as-needed,-lgrpc++_reflection,--pop-state"],
    deps = [":grpc"],
)

cc_library(
    name = "gtest_main",
    linkopts = ["-lgmock_main"],
    deps = [":gtest"],
)
