// gRPC's threads are detached and may outlive main(). OpenSSL's exit handler frees state that they
// use as they end, which crashes the process. Linking this file keeps that handler from being
// installed. It must run before any other use of OpenSSL, hence before main().

#include "openssl/crypto.h"

namespace cuttle {
namespace {

[[gnu::constructor]] void KeepOpenSslAtExit() {
  OPENSSL_init_crypto(OPENSSL_INIT_NO_ATEXIT, nullptr);
}

}  // namespace
}  // namespace cuttle
