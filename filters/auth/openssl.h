#pragma once

#include <openssl/bio.h>
#include <openssl/err.h>

#include <memory>
#include <string_view>

namespace cuttle::filters::auth {

template <auto kFree>
struct FreeWith {
  void operator()(auto* object) const { kFree(object); }
};

// Owned<X509, X509_free>.
template <typename T, auto kFree>
using Owned = std::unique_ptr<T, FreeWith<kFree>>;

// `text` must outlast it.
inline Owned<BIO, BIO_free> ReadFrom(std::string_view text) {
  return Owned<BIO, BIO_free>(BIO_new_mem_buf(text.data(), static_cast<int>(text.size())));
}

// For PEM readers, which would otherwise ask the terminal for the password of an encrypted block.
inline int NoPassword(char*, int, int, void*) { return -1; }

// Keep one in any scope where OpenSSL may fail. The thread's TLS connections share its error queue,
// and would take what is left there for a failure of their own.
struct ErrorScope {
  ~ErrorScope() { ERR_clear_error(); }
};

}  // namespace cuttle::filters::auth
