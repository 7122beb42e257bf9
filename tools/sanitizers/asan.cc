// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)

// The prebuilt Protobuf does not annotate the containers that it shares with our code.
extern "C" const char* __asan_default_options() { return "detect_container_overflow=0"; }

extern "C" const char* __ubsan_default_options() { return "print_stacktrace=1"; }

// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)
