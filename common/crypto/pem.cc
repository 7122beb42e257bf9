#include "common/crypto/pem.h"

#include <openssl/mem.h>
#include <openssl/pem.h>

#include <algorithm>
#include <optional>
#include <string>

#include "absl/status/status_macros.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "common/crypto/der.h"
#include "common/text.h"

namespace cuttle::crypto {
namespace {

using bssl::UniquePtr;

template <typename T, T* (*Parse)(T**, const uint8_t**, long)>
UniquePtr<T> FromDer(std::string_view der) {
  const auto* at = reinterpret_cast<const uint8_t*>(der.data());
  return UniquePtr<T>(Parse(nullptr, &at, std::ssize(der)));
}

// BoringSSL takes what precedes an empty line for a header, and cuts a long line into pieces of
// which the last may be empty.
std::string Tidy(std::string_view pem) {
  constexpr int kLineLength = 64;
  const std::string text = DecodeTextLossily(pem);
  std::string tidy;
  for (std::string_view line : absl::StrSplit(text, '\n')) {
    while (!line.empty() && !absl::ascii_isgraph(line.front())) line.remove_prefix(1);
    while (!line.empty() && !absl::ascii_isgraph(line.back())) line.remove_suffix(1);
    for (const std::string_view piece :
         absl::StrSplit(line, absl::ByLength(kLineLength), absl::SkipWhitespace())) {
      absl::StrAppend(&tidy, piece, "\n");
    }
  }
  return tidy;
}

// The blocks of one kind in a text.
class Blocks {
 public:
  Blocks(std::string_view pem, const char* label)
      : text_(Tidy(pem)), input_(BIO_new_mem_buf(text_.data(), std::ssize(text_))), label_(label) {}

  // Nothing after the last one, and for one that is damaged or encrypted.
  std::optional<std::string> NextDer() {
    uint8_t* der = nullptr;
    long size = 0;
    if (PEM_bytes_read_bio(&der, &size, nullptr, label_, input_.get(), nullptr, nullptr) != 1) {
      return std::nullopt;
    }
    const UniquePtr<uint8_t> owned(der);
    return std::string(reinterpret_cast<const char*>(der), size);
  }

  // A block whose first line is damaged passes for a comment, so this counts the last lines.
  [[nodiscard]] size_t Count() const {
    const std::string last = absl::StrCat("-----END ", label_, "-----");
    size_t count = 0;
    for (const std::string_view line : absl::StrSplit(text_, '\n')) {
      if (line == last) ++count;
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
                                       UniquePtr<T> parse(std::string_view), std::string_view noun,
                                       std::string_view if_none) {
  const ErrorScope errors;
  const std::optional<std::string> der = Blocks(pem, label).NextDer();
  if (!der) return NothingFound(pem, absl::InvalidArgumentError(if_none));
  if (UniquePtr<T> object = parse(*der)) return object;
  return absl::InvalidArgumentError(absl::StrCat("the ", noun, " is malformed"));
}

// `parse` gives something false for what is malformed.
template <typename Parse, typename Object = std::invoke_result_t<Parse, std::string>>
absl::StatusOr<std::vector<Object>> ReadAll(std::string_view pem, const char* label, Parse parse,
                                            std::string_view noun) {
  const ErrorScope errors;
  Blocks blocks(pem, label);
  std::vector<Object> objects;
  const auto malformed = [&] {
    return LibraryError(absl::StrCat(noun, " ", objects.size() + 1, " is malformed"));
  };
  while (std::optional<std::string> der = blocks.NextDer()) {
    Object object = parse(*std::move(der));
    if (!object) return malformed();
    objects.push_back(std::move(object));
  }
  if (!ERR_equals(ERR_peek_last_error(), ERR_LIB_PEM, PEM_R_NO_START_LINE)) return malformed();
  if (objects.size() < blocks.Count()) {
    return absl::InvalidArgumentError(
        absl::StrCat("a ", noun, "'s BEGIN line is missing or damaged"));
  }
  return objects;
}

// CAs publish their CRLs as DER, which would pass for text between the blocks. It starts with
// "0" and then a byte that cannot follow that in UTF-8.
bool HasDerCrl(std::string_view bytes) {
  const ErrorScope errors;
  const size_t at = std::min({bytes.find("0\x81"), bytes.find("0\x82"), bytes.find("0\x83")});
  return at != std::string_view::npos && FromDer<X509_CRL, d2i_X509_CRL>(bytes.substr(at));
}

// PKCS #1 is the bare key, without the name of its algorithm.
UniquePtr<X509_PUBKEY> ParseRsaPublicKey(std::string_view der) {
  UniquePtr<X509_PUBKEY> info(X509_PUBKEY_new());
  X509_PUBKEY_set0_param(info.get(), OBJ_nid2obj(NID_rsaEncryption), V_ASN1_NULL, nullptr,
                         static_cast<uint8_t*>(OPENSSL_memdup(der.data(), der.size())),
                         static_cast<int>(der.size()));
  return info;
}

constexpr std::string_view kNoCertificate = "there is no PEM certificate";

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

absl::StatusOr<Certificates> ReadCertificates(std::string_view pem,
                                              std::vector<std::string>* ders) {
  const auto parse = [ders](std::string der) {
    UniquePtr<X509> certificate = ParseCertificate(der);
    if (ders != nullptr) ders->push_back(std::move(der));
    return certificate;
  };
  ABSL_ASSIGN_OR_RETURN(Certificates certificates,
                        ReadAll(pem, PEM_STRING_X509, parse, "certificate"));
  if (!certificates.empty()) return certificates;
  return NothingFound(pem, absl::InvalidArgumentError(kNoCertificate));
}

absl::StatusOr<Crls> ReadCrls(std::string_view pem) {
  if (HasDerCrl(pem)) {
    return absl::InvalidArgumentError("a CRL is DER; `openssl crl -inform DER` converts it to PEM");
  }
  return ReadAll(pem, PEM_STRING_X509_CRL, FromDer<X509_CRL, d2i_X509_CRL>, "CRL");
}

absl::StatusOr<UniquePtr<X509>> ReadCertificate(std::string_view pem) {
  return ReadFirst(pem, PEM_STRING_X509, ParseCertificate, "certificate", kNoCertificate);
}

absl::StatusOr<UniquePtr<EVP_PKEY>> ReadPrivateKey(std::string_view pem) {
  auto key = ReadFirst(pem, PEM_STRING_EVP_PKEY, ParsePrivateKey, "private key",
                       "there is no PEM private key");
  if (key.ok() || !absl::StrContains(pem, "ENCRYPTED")) return key;
  return absl::InvalidArgumentError("the private key needs a password");
}

absl::StatusOr<UniquePtr<X509_PUBKEY>> ReadPublicKey(std::string_view pem) {
  constexpr std::string_view kNone = "there is no PEM public key";
  auto info =
      ReadFirst(pem, PEM_STRING_PUBLIC, FromDer<X509_PUBKEY, d2i_X509_PUBKEY>, "public key", kNone);
  if (info.ok()) return info;
  return ReadFirst(pem, PEM_STRING_RSA_PUBLIC, ParseRsaPublicKey, "public key", kNone);
}

}  // namespace cuttle::crypto
