#include <sanitizer/tsan_interface.h>

#include "absl/synchronization/mutex.h"

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)

extern "C" const char* __tsan_default_options() { return "halt_on_error=1"; }

// TSan cannot see the locks inside the prebuilt libraries. These patterns also hide races in our
// own code when it runs on gRPC's threads, so that code does no more than hand messages over.
extern "C" const char* __tsan_default_suppressions() {
  return "race:libgrpc\nrace:libgpr\nrace:libprotobuf\nrace:libabsl\nrace:grpc::\n"
         // gRPC calls these too, and the stack that TSan sees ends before it reaches gRPC.
         "race:libcrypto.so\nrace:libssl.so\nrace:libcares.so\n"
         // Suppressing a report costs a symbolized stack, which adds seconds to each start.
         "called_from_lib:libgrpc.so\ncalled_from_lib:libcrypto.so\ncalled_from_lib:libssl.so\n"
         // These begin in a header, and wait or count references inside the library.
         "race:base_internal::CallOnceImpl\nrace:Status::Unref\n"
         // BoringSSL publishes a name's canonical form with an atomic, and these read it.
         "race:X509_NAME_cmp\nrace:X509_NAME_hash\nrace:x509_name_get_cache\n"
         // It locks its cache of states with Abseil's mutex.
         "race:libre2.so\n"
         // The console's evhttp closes a socket and then removes its number from its own epoll set.
         "race:epoll_apply_one_change\n"
         // Spans reach its exporter through a queue of atomics.
         "race:libopentelemetry\n"
         // gRPC may not have joined all of its threads when the process exits.
         "thread:grpc_core::Thread::Thread\n";
}

// BoringSSL is not instrumented, but its calls of memcpy and free are intercepted. So TSan must be
// told that dropping a reference orders a thread's reads before the last owner's free. The linker
// puts this in the place of bssl::CRYPTO_refcount_dec_and_test_zero.
extern "C" [[gnu::weak]] int __real__ZN4bssl33CRYPTO_refcount_dec_and_test_zeroEPSt6atomicIjE(
    void* count);
extern "C" int __wrap__ZN4bssl33CRYPTO_refcount_dec_and_test_zeroEPSt6atomicIjE(void* count) {
  __tsan_release(count);
  const int last = __real__ZN4bssl33CRYPTO_refcount_dec_and_test_zeroEPSt6atomicIjE(count);
  if (last != 0) __tsan_acquire(count);
  return last;
}

// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

#ifdef ABSL_HAVE_THREAD_SANITIZER
// Abseil's header calls this under TSan, and the prebuilt library does not define it.
void absl::Mutex::Dtor() {}
#endif
