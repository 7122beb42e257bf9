#pragma once

#include <openssl/bio.h>
#include <openssl/err.h>

#include <memory>
#include <string>
#include <string_view>

#include "common/text.h"

namespace cuttle::filters::auth {

template <auto kFree>
struct FreeWith {
  void operator()(auto* object) const { kFree(object); }
};

// Owned<X509, X509_free>.
template <typename T, auto kFree>
using Owned = std::unique_ptr<T, FreeWith<kFree>>;

// Left to itself, the library skips a block that follows a byte order mark.
inline Owned<BIO, BIO_free> ReadFrom(std::string_view pem) {
  const std::string text = NormalizeText(pem);
  Owned<BIO, BIO_free> bio(BIO_new(BIO_s_mem()));
  BIO_write(bio.get(), text.data(), static_cast<int>(text.size()));
  BIO_set_mem_eof_return(bio.get(), 0);
  return bio;
}

// For PEM readers, which would otherwise ask the terminal for the password of an encrypted block.
inline int NoPassword(char*, int, int, void*) { return -1; }

// Keep one in any scope where OpenSSL may fail. The thread's TLS connections share its error queue,
// and would take what is left there for a failure of their own.
struct ErrorScope {
  ~ErrorScope() { ERR_clear_error(); }
};

}  // namespace cuttle::filters::auth
