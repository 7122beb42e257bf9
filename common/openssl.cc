#include "common/openssl.h"

#include <openssl/err.h>
#include <openssl/pem.h>

#include <string>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "common/text.h"

namespace cuttle::openssl {
inline namespace CUTTLE_CRYPTO_LIBRARY {
namespace {

// The default would ask on the terminal.
int NoPassword(char* /*buffer*/, int /*size*/, int /*writing*/, void* /*data*/) { return -1; }

Owned<BIO> BioOver(const std::string& text) {
  return Owned<BIO>(BIO_new_mem_buf(text.data(), static_cast<int>(text.size())));
}

// Only the blocks of PEM matter, so its encoding is blamed only when none is found.
absl::Status NothingFound(std::string_view pem, absl::Status error) {
  const absl::Status encoding = DecodeText(pem).status();
  if (encoding.ok()) return error;
  return absl::InvalidArgumentError(absl::StrCat("line ", encoding.message()));
}

template <typename T>
absl::StatusOr<Owned<T>> ReadFirst(std::string_view pem,
                                   T* read(BIO*, T**, pem_password_cb*, void*),
                                   std::string_view if_none) {
  const std::string text = DecodeTextLossily(pem);
  Owned<T> object(read(BioOver(text).get(), nullptr, NoPassword, nullptr));
  if (!object) return NothingFound(pem, LibraryError(if_none));
  ERR_clear_error();
  return object;
}

// Both libraries take a block whose first line is damaged for a comment, so count the last lines.
size_t CountCertificates(std::string_view text) {
  size_t count = 0;
  for (const std::string_view line : absl::StrSplit(text, '\n')) {
    if (absl::StripAsciiWhitespace(line) == "-----END CERTIFICATE-----") ++count;
  }
  return count;
}

}  // namespace

absl::Status LibraryError(std::string_view what) {
  const char* const reason = ERR_reason_error_string(ERR_peek_last_error());
  ERR_clear_error();
  return absl::InvalidArgumentError(reason == nullptr ? std::string(what)
                                                      : absl::StrCat(what, " (", reason, ")"));
}

absl::StatusOr<Certificates> ReadCertificates(std::string_view pem) {
  const std::string text = DecodeTextLossily(pem);
  const Owned<BIO> input = BioOver(text);
  Certificates certificates;
  ERR_clear_error();
  while (X509* const certificate = PEM_read_bio_X509(input.get(), nullptr, NoPassword, nullptr)) {
    certificates.emplace_back(certificate);
  }
  if (const auto error = ERR_peek_last_error();
      ERR_GET_LIB(error) != ERR_LIB_PEM || ERR_GET_REASON(error) != PEM_R_NO_START_LINE) {
    return LibraryError(absl::StrCat("certificate ", certificates.size() + 1, " is malformed"));
  }
  ERR_clear_error();
  if (certificates.size() < CountCertificates(text)) {
    return absl::InvalidArgumentError("a certificate's BEGIN line is missing or damaged");
  }
  if (!certificates.empty()) return certificates;
  return NothingFound(pem, absl::InvalidArgumentError("there is no PEM certificate"));
}

absl::StatusOr<Owned<X509>> ReadCertificate(std::string_view pem) {
  return ReadFirst(pem, PEM_read_bio_X509, "there is no PEM certificate");
}

absl::StatusOr<Owned<EVP_PKEY>> ReadPrivateKey(std::string_view pem) {
  return ReadFirst(pem, PEM_read_bio_PrivateKey,
                   "there is no PEM private key, or it needs a password");
}

absl::StatusOr<Owned<EVP_PKEY>> ReadPublicKey(std::string_view pem) {
  return ReadFirst(pem, PEM_read_bio_PUBKEY, "there is no PEM public key");
}

}  // namespace CUTTLE_CRYPTO_LIBRARY
}  // namespace cuttle::openssl
