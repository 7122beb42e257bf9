#include "common/crypto/pem.h"

#include <openssl/bytestring.h>
#include <openssl/mem.h>
#include <openssl/pem.h>
#include <openssl/rsa.h>

#include <algorithm>
#include <string>

#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "common/text.h"

namespace cuttle::crypto {
namespace {

using bssl::UniquePtr;

// The blocks of one kind in a text, as DER.
class Blocks {
 public:
  Blocks(std::string_view pem, const char* label)
      : text_(DecodeTextLossily(pem)),
        input_(BIO_new_mem_buf(text_.data(), static_cast<int>(text_.size()))),
        label_(label) {}

  // Null after the last one, and for one that is damaged or encrypted.
  template <typename T>
  UniquePtr<T> Next(T* parse(T**, const uint8_t**, long)) {
    uint8_t* der = nullptr;
    long size = 0;
    if (PEM_bytes_read_bio(&der, &size, nullptr, label_, input_.get(), nullptr, nullptr) != 1) {
      return nullptr;
    }
    const UniquePtr<uint8_t> owned(der);
    const uint8_t* at = der;
    return UniquePtr<T>(parse(nullptr, &at, size));
  }

  // A block whose first line is damaged passes for a comment, so this counts the last lines.
  [[nodiscard]] size_t Count() const {
    const std::string last = absl::StrCat("-----END ", label_, "-----");
    size_t count = 0;
    for (const std::string_view line : absl::StrSplit(text_, '\n')) {
      if (absl::StripAsciiWhitespace(line) == last) ++count;
    }
    return count;
  }

 private:
  const std::string text_;
  const UniquePtr<BIO> input_;
  const char* const label_;
};

// Only the blocks of PEM matter, so its encoding is blamed only when none is found.
absl::Status NothingFound(std::string_view pem, absl::Status error) {
  const absl::Status encoding = DecodeText(pem).status();
  if (encoding.ok()) return error;
  return absl::InvalidArgumentError(absl::StrCat("line ", encoding.message()));
}

template <typename T>
absl::StatusOr<UniquePtr<T>> ReadFirst(std::string_view pem, const char* label,
                                       T* parse(T**, const uint8_t**, long),
                                       std::string_view if_none) {
  UniquePtr<T> object = Blocks(pem, label).Next(parse);
  if (!object) return NothingFound(pem, LibraryError(if_none));
  ERR_clear_error();
  return object;
}

template <typename T>
absl::StatusOr<std::vector<UniquePtr<T>>> ReadAll(std::string_view pem, const char* label,
                                                  T* parse(T**, const uint8_t**, long),
                                                  std::string_view noun) {
  Blocks blocks(pem, label);
  std::vector<UniquePtr<T>> objects;
  ERR_clear_error();
  while (UniquePtr<T> object = blocks.Next(parse)) objects.push_back(std::move(object));
  if (!ERR_equals(ERR_peek_last_error(), ERR_LIB_PEM, PEM_R_NO_START_LINE)) {
    return LibraryError(absl::StrCat(noun, " ", objects.size() + 1, " is malformed"));
  }
  ERR_clear_error();
  if (objects.size() < blocks.Count()) {
    return absl::InvalidArgumentError(
        absl::StrCat("a ", noun, "'s BEGIN line is missing or damaged"));
  }
  return objects;
}

// BoringSSL parses RSA keys of two primes only, but signs with any modulus and exponents.
// RFC 8017, appendix A.1.2 gives the layout, and RFC 5208 what may be wrapped around it.
EVP_PKEY* ParseMultiPrimeRsa(CBS der) {
  CBS fields;
  CBS wrapped;
  uint64_t version = 0;
  const auto enter = [&](CBS outer) {
    return CBS_get_asn1(&outer, &fields, CBS_ASN1_SEQUENCE) == 1 &&
           CBS_get_asn1_uint64(&fields, &version) == 1;
  };
  if (!enter(der)) return nullptr;
  if (version == 0 &&
      (CBS_get_asn1(&fields, nullptr, CBS_ASN1_SEQUENCE) != 1 ||
       CBS_get_asn1(&fields, &wrapped, CBS_ASN1_OCTETSTRING) != 1 || !enter(wrapped))) {
    return nullptr;
  }
  const UniquePtr<BIGNUM> n(BN_new());
  const UniquePtr<BIGNUM> e(BN_new());
  const UniquePtr<BIGNUM> d(BN_new());
  for (BIGNUM* const number : {n.get(), e.get(), d.get()}) {
    if (version != 1 || BN_parse_asn1_unsigned(&fields, number) != 1) return nullptr;
  }
  const UniquePtr<RSA> rsa(RSA_new_private_key_no_crt(n.get(), e.get(), d.get()));
  UniquePtr<EVP_PKEY> key(EVP_PKEY_new());
  return rsa && EVP_PKEY_set1_RSA(key.get(), rsa.get()) == 1 ? key.release() : nullptr;
}

EVP_PKEY* ParsePrivateKey(EVP_PKEY** /*reuse*/, const uint8_t** der, long size) {
  const CBS whole(bssl::Span(*der, static_cast<size_t>(size)));
  if (EVP_PKEY* const key = ParseMultiPrimeRsa(whole)) return key;
  // d2i_AutoPrivateKey takes an EC key without its public half for RSA.
  if (EVP_PKEY* const key = d2i_PrivateKey(EVP_PKEY_EC, nullptr, der, size)) return key;
  return d2i_AutoPrivateKey(nullptr, der, size);
}

}  // namespace

absl::Status LibraryError(std::string_view what) {
  const uint32_t error = ERR_peek_last_error();
  ERR_clear_error();
  if (error == 0) return absl::InvalidArgumentError(what);
  // A reason is written like NO_START_LINE.
  std::string reason = absl::AsciiStrToLower(ERR_reason_error_string(error));
  std::ranges::replace(reason, '_', ' ');
  return absl::InvalidArgumentError(absl::StrCat(what, " (", reason, ")"));
}

absl::StatusOr<Certificates> ReadCertificates(std::string_view pem) {
  ABSL_ASSIGN_OR_RETURN(Certificates certificates,
                        ReadAll(pem, PEM_STRING_X509, d2i_X509, "certificate"));
  if (!certificates.empty()) return certificates;
  return NothingFound(pem, absl::InvalidArgumentError("there is no PEM certificate"));
}

absl::StatusOr<Crls> ReadCrls(std::string_view pem) {
  return ReadAll(pem, PEM_STRING_X509_CRL, d2i_X509_CRL, "CRL");
}

absl::StatusOr<UniquePtr<X509>> ReadCertificate(std::string_view pem) {
  return ReadFirst(pem, PEM_STRING_X509, d2i_X509, "there is no PEM certificate");
}

absl::StatusOr<UniquePtr<EVP_PKEY>> ReadPrivateKey(std::string_view pem) {
  return ReadFirst(pem, PEM_STRING_EVP_PKEY, ParsePrivateKey,
                   "there is no PEM private key, or it needs a password");
}

absl::StatusOr<UniquePtr<X509_PUBKEY>> ReadPublicKey(std::string_view pem) {
  return ReadFirst(pem, PEM_STRING_PUBLIC, d2i_X509_PUBKEY, "there is no PEM public key");
}

}  // namespace cuttle::crypto
