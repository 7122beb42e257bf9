#pragma once

#include <openssl/evp.h>

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "common/json.h"

namespace cuttle::filters::jwt {

enum class KeyType { kSecret, kRsa, kP256, kP384, kP521, kEdwards };

// One of JWS's ways to sign.
struct Algorithm {
  // Null for any other name, such as "none".
  static const Algorithm* Find(std::string_view name);

  std::string_view name;
  KeyType key_type;
  // Null for EdDSA, which hashes by itself.
  const EVP_MD* (*digest)();
  // For HMAC, the size of the digest: RFC 7518, section 3.2 allows no shorter key.
  size_t min_secret_bytes = 0;
};

// Verifies signatures. Immutable, so threads share it.
class Key {
 public:
  static Key FromSecret(std::string_view secret);
  // A public key or a certificate.
  static absl::StatusOr<Key> FromPem(std::string_view pem);
  // The keys of a JWK Set that can verify a signature. It is an error if there is none.
  static absl::StatusOr<std::vector<Key>> FromSet(const json::Node& set);

  // Each is empty if it has none.
  [[nodiscard]] const std::string& id() const { return id_; }
  [[nodiscard]] const std::string& issuer() const { return issuer_; }

  // Whether a token may have been signed in this way. `allowed` is the config's list, if it has
  // one. This is what keeps a token from having a public key used as a shared secret.
  [[nodiscard]] bool Serves(const Algorithm& algorithm,
                            std::span<const Algorithm* const> allowed) const;
  // It must serve `algorithm`.
  [[nodiscard]] bool Verifies(const Algorithm& algorithm, std::string_view text,
                              std::string_view signature) const;

 private:
  static absl::StatusOr<Key> FromJwk(const json::Node& jwk);
  static absl::StatusOr<Key> FromInfo(const X509_PUBKEY* info);
  // `key` may be null.
  static absl::StatusOr<Key> FromPublic(bssl::UniquePtr<EVP_PKEY> key);
  static absl::StatusOr<Key> FromEd448(std::string_view point);

  KeyType type_ = KeyType::kSecret;
  std::string id_;
  std::string issuer_;
  const Algorithm* declared_ = nullptr;
  std::string secret_;
  std::shared_ptr<EVP_PKEY> public_;
  // In place of that, since BoringSSL lacks the curve.
  std::string ed448_;
};

}  // namespace cuttle::filters::jwt
