// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)

// The prebuilt Protobuf and Abseil do not annotate the containers that they share with our code.
extern "C" const char* __asan_default_options() {
  return "detect_container_overflow=0:allow_user_poisoning=0";
}

// libFuzzer saves its input on an abort, but does not hear of an exit by GCC's UBSan.
extern "C" const char* __ubsan_default_options() { return "print_stacktrace=1:abort_on_error=1"; }

// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)
