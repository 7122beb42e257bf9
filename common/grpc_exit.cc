// gRPC's threads are detached and may outlive main(). The TLS library that gRPC loads has an exit
// handler, which frees state that they use as they end, and that crashes the process. Linking this
// file keeps the handler from being installed. It must run before that library's first use.

#include <dlfcn.h>

#include <cstdint>

namespace cuttle {
namespace {

[[gnu::constructor]] void KeepGrpcsTlsAtExit() {
  constexpr uint64_t kNoExitHandler = 0x80000;
  // BoringSSL has a function of this name too, but the program does not export it.
  if (void* const init = dlsym(RTLD_DEFAULT, "OPENSSL_init_crypto")) {
    reinterpret_cast<int (*)(uint64_t, const void*)>(init)(kNoExitHandler, nullptr);
  }
}

}  // namespace
}  // namespace cuttle
