#include "filters/jwt/key.h"

#include <openssl/ec.h>
#include <openssl/ecdsa.h>
#include <openssl/hmac.h>
#include <openssl/mem.h>
#include <openssl/rsa.h>

#include <algorithm>
#include <array>
#include <optional>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/escaping.h"
#include "common/crates/crates.h"
#include "common/crypto/der.h"
#include "common/crypto/pem.h"
#include "filters/auth/claims.h"

namespace cuttle::filters::jwt {
namespace {

using Number = bssl::UniquePtr<BIGNUM>;

constexpr size_t kMaxKeys = 64;
// A key that turns out to be unusable costs as much, on a thread that all configs share.
constexpr size_t kMaxImports = 256;

constexpr size_t kEd448KeyBytes = 57;
constexpr std::string_view kUnsupportedKey =
    "must be RSA of 2,048 to 8,192 bits, P-256, P-384, P-521, Ed25519 or Ed448";

// The first for each type of key is that type's default.
constexpr auto kAlgorithms = std::to_array<Algorithm>({
    {"HS256", KeyType::kSecret, EVP_sha256, 32},
    {"HS384", KeyType::kSecret, EVP_sha384, 48},
    {"HS512", KeyType::kSecret, EVP_sha512, 64},
    {"RS256", KeyType::kRsa, EVP_sha256},
    {"RS384", KeyType::kRsa, EVP_sha384},
    {"RS512", KeyType::kRsa, EVP_sha512},
    {"PS256", KeyType::kRsa, EVP_sha256},
    {"PS384", KeyType::kRsa, EVP_sha384},
    {"PS512", KeyType::kRsa, EVP_sha512},
    {"ES256", KeyType::kP256, EVP_sha256},
    {"ES384", KeyType::kP384, EVP_sha384},
    {"ES512", KeyType::kP521, EVP_sha512},
    {"EdDSA", KeyType::kEdwards, nullptr},
});

struct Curve {
  KeyType type;
  std::string_view jwk_name;
  int nid;
  size_t bytes;
};

constexpr auto kCurves = std::to_array<Curve>({
    {KeyType::kP256, "P-256", NID_X9_62_prime256v1, 32},
    {KeyType::kP384, "P-384", NID_secp384r1, 48},
    {KeyType::kP521, "P-521", NID_secp521r1, 66},
});

// Null if no row has that value.
template <typename Table, typename Value, typename Column>
const Table::value_type* Row(const Table& table, const Value& value, Column column) {
  const auto found = std::ranges::find(table, value, column);
  return found == table.end() ? nullptr : &*found;
}

const unsigned char* Bytes(std::string_view text) {
  return reinterpret_cast<const unsigned char*>(text.data());
}

Number ToNumber(std::string_view bytes) {
  return Number(BN_bin2bn(Bytes(bytes), static_cast<int>(bytes.size()), nullptr));
}

// Empty if the member is not base64url.
std::string Decoded(const json::Node& member) {
  std::string bytes;
  return absl::WebSafeBase64Unescape(member.string(), &bytes) ? bytes : "";
}

// Null for a key that is malformed or of another kind.
bssl::UniquePtr<EVP_PKEY> ImportJwk(const json::Node& jwk) {
  const std::string_view type = jwk["kty"].string();
  const std::string x = Decoded(jwk["x"]);
  if (type == "OKP" && jwk["crv"].string() == "Ed25519") {
    return bssl::UniquePtr<EVP_PKEY>(
        EVP_PKEY_from_raw_public_key(EVP_pkey_ed25519(), Bytes(x), x.size()));
  }
  bssl::UniquePtr<EVP_PKEY> key(EVP_PKEY_new());
  if (type == "RSA") {
    const bssl::UniquePtr<RSA> rsa(RSA_new_public_key_large_e(ToNumber(Decoded(jwk["n"])).get(),
                                                              ToNumber(Decoded(jwk["e"])).get()));
    return rsa && EVP_PKEY_set1_RSA(key.get(), rsa.get()) == 1 ? std::move(key) : nullptr;
  }
  const Curve* const curve = Row(kCurves, jwk["crv"].string(), &Curve::jwk_name);
  const std::string y = Decoded(jwk["y"]);
  // Some providers leave out leading zeros.
  if (type != "EC" || curve == nullptr || std::max(x.size(), y.size()) > curve->bytes) {
    return nullptr;
  }
  const bssl::UniquePtr<EC_KEY> ec(EC_KEY_new_by_curve_name(curve->nid));
  const bool valid =
      EC_KEY_set_public_key_affine_coordinates(ec.get(), ToNumber(x).get(), ToNumber(y).get()) == 1;
  return valid && EVP_PKEY_set1_EC_KEY(key.get(), ec.get()) == 1 ? std::move(key) : nullptr;
}

// The bounds on RSA keep out keys that are weak, and keys that would stall a worker.
std::optional<KeyType> TypeOf(const EVP_PKEY* key) {
  if (key == nullptr) return std::nullopt;
  if (EVP_PKEY_id(key) == EVP_PKEY_ED25519) return KeyType::kEdwards;
  if (EVP_PKEY_id(key) == EVP_PKEY_RSA) {
    const int bits = EVP_PKEY_bits(key);
    uint64_t exponent = 0;
    const bool fits = BN_get_u64(RSA_get0_e(EVP_PKEY_get0_RSA(key)), &exponent) == 1;
    if (!fits || exponent < 3 || bits < 2048 || bits > 8192) return std::nullopt;
    return KeyType::kRsa;
  }
  const Curve* const curve = Row(kCurves, EVP_PKEY_get_ec_curve_nid(key), &Curve::nid);
  return curve == nullptr ? std::nullopt : std::optional(curve->type);
}

bool IsForSignatures(const json::Node& jwk) {
  return (jwk["use"].is_null() || jwk["use"].string() == "sig") &&
         (jwk["key_ops"].is_null() || auth::ClaimIsAnyOf(jwk["key_ops"], {"verify"}));
}

}  // namespace

const Algorithm* Algorithm::Find(std::string_view name) {
  return Row(kAlgorithms, name, &Algorithm::name);
}

Key Key::FromSecret(std::string_view secret) {
  Key key;
  key.secret_ = secret;
  return key;
}

absl::StatusOr<Key> Key::FromPublic(bssl::UniquePtr<EVP_PKEY> key) {
  const std::optional<KeyType> type = TypeOf(key.get());
  if (!type.has_value()) return absl::InvalidArgumentError(kUnsupportedKey);
  Key result;
  result.type_ = *type;
  result.public_ = std::move(key);
  return result;
}

absl::StatusOr<Key> Key::FromEd448(std::string_view point) {
  if (point.size() != kEd448KeyBytes) return absl::InvalidArgumentError(kUnsupportedKey);
  Key result;
  result.type_ = KeyType::kEdwards;
  result.ed448_ = point;
  return result;
}

absl::StatusOr<Key> Key::FromInfo(const X509_PUBKEY* info) {
  const crypto::RawKey raw = crypto::RawKey::Of(info);
  if (raw.algorithm == NID_ED448) return FromEd448(raw.bytes);
  // Its owner has ruled out RS256, which would be the default.
  if (raw.algorithm == NID_rsassaPss) return absl::InvalidArgumentError(kUnsupportedKey);
  return FromPublic(crypto::KeyOf(info));
}

absl::StatusOr<Key> Key::FromJwk(const json::Node& jwk) {
  const bool ed448 = jwk["kty"].string() == "OKP" && jwk["crv"].string() == "Ed448";
  return ed448 ? FromEd448(Decoded(jwk["x"])) : FromPublic(ImportJwk(jwk));
}

absl::StatusOr<Key> Key::FromPem(std::string_view pem) {
  const crypto::ErrorScope errors;
  if (const auto certificate = crypto::ReadCertificate(pem); certificate.ok()) {
    return FromInfo(X509_get_X509_PUBKEY(certificate->get()));
  }
  const auto info = crypto::ReadPublicKey(pem);
  if (!info.ok()) return absl::InvalidArgumentError("is not a public key or certificate in PEM");
  return FromInfo(info->get());
}

absl::StatusOr<std::vector<Key>> Key::FromSet(const json::Node& set) {
  const crypto::ErrorScope errors;
  const json::Node& list = set["keys"];
  if (!list.is_list()) return absl::InvalidArgumentError("the key set has no list \"keys\"");
  std::vector<Key> keys;
  size_t imports = 0;
  for (const json::Node& jwk : list.children) {
    if (keys.size() == kMaxKeys || imports == kMaxImports) break;
    if (!IsForSignatures(jwk)) continue;
    ++imports;
    absl::StatusOr<Key> key = FromJwk(jwk);
    if (!key.ok()) continue;
    if (!jwk["alg"].is_null()) {
      key->declared_ = Algorithm::Find(jwk["alg"].string());
      if (key->declared_ == nullptr || key->declared_->key_type != key->type_) continue;
    }
    key->id_ = jwk["kid"].string();
    key->issuer_ = jwk["issuer"].string();
    keys.push_back(*std::move(key));
  }
  if (keys.empty()) return absl::InvalidArgumentError("the key set has no usable signature key");
  return keys;
}

bool Key::Serves(const Algorithm& algorithm, std::span<const Algorithm* const> allowed) const {
  if (algorithm.key_type != type_) return false;
  if (declared_ != nullptr && declared_ != &algorithm) return false;
  if (!allowed.empty()) return absl::c_linear_search(allowed, &algorithm);
  return declared_ != nullptr || &algorithm == Row(kAlgorithms, type_, &Algorithm::key_type);
}

bool Key::Verifies(const Algorithm& algorithm, std::string_view text,
                   std::string_view signature) const {
  const crypto::ErrorScope errors;
  const EVP_MD* const hash = algorithm.digest == nullptr ? nullptr : algorithm.digest();
  std::array<uint8_t, EVP_MAX_MD_SIZE> digest{};
  unsigned size = 0;
  if (type_ == KeyType::kSecret) {
    return HMAC(hash, secret_.data(), secret_.size(), Bytes(text), text.size(), digest.data(),
                &size) != nullptr &&
           size == signature.size() && CRYPTO_memcmp(digest.data(), signature.data(), size) == 0;
  }
  if (!ed448_.empty()) {
    return signature.size() == 2 * kEd448KeyBytes &&
           cuttle_ed448_verify(Bytes(ed448_), Bytes(signature), Bytes(text), text.size());
  }
  // JWS writes an ECDSA signature as two numbers of fixed size, and not as DER.
  if (EVP_PKEY_id(public_.get()) == EVP_PKEY_EC) {
    return EVP_Digest(text.data(), text.size(), digest.data(), &size, hash, nullptr) == 1 &&
           ECDSA_verify_p1363(digest.data(), size, Bytes(signature), signature.size(),
                              EVP_PKEY_get0_EC_KEY(public_.get())) == 1;
  }
  bssl::ScopedEVP_MD_CTX context;
  EVP_PKEY_CTX* options = nullptr;
  if (EVP_DigestVerifyInit(context.get(), &options, hash, nullptr, public_.get()) != 1)
    return false;
  if (algorithm.name.starts_with("PS") &&
      (EVP_PKEY_CTX_set_rsa_padding(options, RSA_PKCS1_PSS_PADDING) != 1 ||
       EVP_PKEY_CTX_set_rsa_pss_saltlen(options, RSA_PSS_SALTLEN_DIGEST) != 1)) {
    return false;
  }
  return EVP_DigestVerify(context.get(), Bytes(signature), signature.size(), Bytes(text),
                          text.size()) == 1;
}

}  // namespace cuttle::filters::jwt
