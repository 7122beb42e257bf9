#pragma once

#include <openssl/bio.h>
#include <openssl/err.h>

#include <memory>

namespace cuttle::filters::auth {

template <auto kFree>
struct FreeWith {
  void operator()(auto* object) const { kFree(object); }
};

// Owned<X509, X509_free>.
template <typename T, auto kFree>
using Owned = std::unique_ptr<T, FreeWith<kFree>>;

// Keep one in any scope where OpenSSL may fail. The thread's TLS connections share its error queue,
// and would take what is left there for a failure of their own.
struct ErrorScope {
  ~ErrorScope() { ERR_clear_error(); }
};

}  // namespace cuttle::filters::auth
