#include "filters/jwt/key.h"

#include <openssl/core_names.h>
#include <openssl/ec.h>
#include <openssl/param_build.h>
#include <openssl/rsa.h>

#include <algorithm>
#include <array>
#include <optional>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/escaping.h"
#include "common/openssl.h"
#include "filters/auth/claims.h"

namespace cuttle::filters::jwt {
namespace {

using openssl::Owned;
using Number = Owned<BIGNUM>;
using Parameters = std::unique_ptr<OSSL_PARAM_BLD, decltype(&OSSL_PARAM_BLD_free)>;

constexpr size_t kMaxKeys = 64;
// A key that turns out to be unusable costs as much, on a thread that all configs share.
constexpr size_t kMaxImports = 256;

// The first for each type of key is that type's default.
constexpr auto kAlgorithms = std::to_array<Algorithm>({
    {"HS256", KeyType::kSecret, "SHA256", 32},
    {"HS384", KeyType::kSecret, "SHA384", 48},
    {"HS512", KeyType::kSecret, "SHA512", 64},
    {"RS256", KeyType::kRsa, "SHA256"},
    {"RS384", KeyType::kRsa, "SHA384"},
    {"RS512", KeyType::kRsa, "SHA512"},
    {"PS256", KeyType::kRsa, "SHA256"},
    {"PS384", KeyType::kRsa, "SHA384"},
    {"PS512", KeyType::kRsa, "SHA512"},
    {"ES256", KeyType::kP256, "SHA256"},
    {"ES384", KeyType::kP384, "SHA384"},
    {"ES512", KeyType::kP521, "SHA512"},
    {"EdDSA", KeyType::kEdwards, nullptr},
});

struct Curve {
  KeyType type;
  std::string_view jwk_name;
  std::string_view openssl_name;
  size_t bytes;
};

constexpr auto kCurves = std::to_array<Curve>({
    {KeyType::kP256, "P-256", "prime256v1", 32},
    {KeyType::kP384, "P-384", "secp384r1", 48},
    {KeyType::kP521, "P-521", "secp521r1", 66},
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

EVP_PKEY* Import(const char* type, OSSL_PARAM_BLD* builder) {
  const std::unique_ptr<OSSL_PARAM, decltype(&OSSL_PARAM_free)> parameters(
      OSSL_PARAM_BLD_to_param(builder), OSSL_PARAM_free);
  const Owned<EVP_PKEY_CTX> context(EVP_PKEY_CTX_new_from_name(nullptr, type, nullptr));
  EVP_PKEY* key = nullptr;
  if (parameters != nullptr && context != nullptr && EVP_PKEY_fromdata_init(context.get()) == 1) {
    EVP_PKEY_fromdata(context.get(), &key, EVP_PKEY_PUBLIC_KEY, parameters.get());
  }
  return key;
}

// Null for a key that is malformed or of another kind.
EVP_PKEY* ImportJwk(const json::Node& jwk) {
  const std::string_view type = jwk["kty"].string();
  const std::string_view curve_name = jwk["crv"].string();
  const Parameters builder(OSSL_PARAM_BLD_new(), OSSL_PARAM_BLD_free);
  if (type == "RSA") {
    const Number modulus = ToNumber(Decoded(jwk["n"]));
    const Number exponent = ToNumber(Decoded(jwk["e"]));
    OSSL_PARAM_BLD_push_BN(builder.get(), OSSL_PKEY_PARAM_RSA_N, modulus.get());
    OSSL_PARAM_BLD_push_BN(builder.get(), OSSL_PKEY_PARAM_RSA_E, exponent.get());
    return Import("RSA", builder.get());
  }
  const std::string x = Decoded(jwk["x"]);
  if (type == "OKP" && (curve_name == "Ed25519" || curve_name == "Ed448")) {
    return EVP_PKEY_new_raw_public_key(curve_name == "Ed448" ? EVP_PKEY_ED448 : EVP_PKEY_ED25519,
                                       nullptr, Bytes(x), x.size());
  }
  const Curve* const curve = Row(kCurves, curve_name, &Curve::jwk_name);
  if (type != "EC" || curve == nullptr) return nullptr;
  std::string point = "\x04";
  for (const std::string& coordinate : {x, Decoded(jwk["y"])}) {
    if (coordinate.size() > curve->bytes) return nullptr;
    // Some providers leave out leading zeros.
    point.append(curve->bytes - coordinate.size(), '\0').append(coordinate);
  }
  OSSL_PARAM_BLD_push_utf8_string(builder.get(), OSSL_PKEY_PARAM_GROUP_NAME,
                                  curve->openssl_name.data(), curve->openssl_name.size());
  OSSL_PARAM_BLD_push_octet_string(builder.get(), OSSL_PKEY_PARAM_PUB_KEY, point.data(),
                                   point.size());
  return Import("EC", builder.get());
}

// The bounds on RSA keep out keys that are weak, and keys that would stall a worker.
std::optional<KeyType> TypeOf(const EVP_PKEY* key) {
  if (EVP_PKEY_is_a(key, "ED25519") || EVP_PKEY_is_a(key, "ED448")) return KeyType::kEdwards;
  if (EVP_PKEY_is_a(key, "RSA")) {
    const int bits = EVP_PKEY_get_bits(key);
    size_t exponent = 0;
    const bool fits = EVP_PKEY_get_size_t_param(key, OSSL_PKEY_PARAM_RSA_E, &exponent) == 1;
    if (!fits || exponent < 3 || bits < 2048 || bits > 8192) return std::nullopt;
    return KeyType::kRsa;
  }
  std::array<char, 64> name{};
  if (EVP_PKEY_get_group_name(key, name.data(), name.size(), nullptr) != 1) return std::nullopt;
  const Curve* const curve = Row(kCurves, std::string_view(name.data()), &Curve::openssl_name);
  return curve == nullptr ? std::nullopt : std::optional(curve->type);
}

bool IsForSignatures(const json::Node& jwk) {
  return (jwk["use"].is_null() || jwk["use"].string() == "sig") &&
         (jwk["key_ops"].is_null() || auth::ClaimIsAnyOf(jwk["key_ops"], {"verify"}));
}

// JWS writes an ECDSA signature as two numbers of fixed size, and OpenSSL wants DER.
std::string ToDer(std::string_view signature, size_t number_bytes) {
  if (signature.size() != 2 * number_bytes) return "";
  const Owned<ECDSA_SIG> pair(ECDSA_SIG_new());
  ECDSA_SIG_set0(pair.get(), ToNumber(signature.substr(0, number_bytes)).release(),
                 ToNumber(signature.substr(number_bytes)).release());
  std::string der(std::max(i2d_ECDSA_SIG(pair.get(), nullptr), 0), '\0');
  auto* out = reinterpret_cast<unsigned char*>(der.data());
  if (!der.empty()) i2d_ECDSA_SIG(pair.get(), &out);
  return der;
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

absl::StatusOr<Key> Key::FromPublic(EVP_PKEY* key) {
  if (key == nullptr)
    return absl::InvalidArgumentError("is not a public key or certificate in PEM");
  Key result;
  result.public_.reset(key, EVP_PKEY_free);
  const std::optional<KeyType> type = TypeOf(key);
  if (!type.has_value()) {
    return absl::InvalidArgumentError(
        "must be RSA of 2,048 to 8,192 bits, P-256, P-384, P-521, Ed25519 or Ed448");
  }
  result.type_ = *type;
  return result;
}

absl::StatusOr<Key> Key::FromPem(std::string_view pem) {
  const openssl::ErrorScope errors;
  if (const auto certificate = openssl::ReadCertificate(pem); certificate.ok()) {
    return FromPublic(X509_get_pubkey(certificate->get()));
  }
  return FromPublic(openssl::ReadPublicKey(pem).value_or(nullptr).release());
}

absl::StatusOr<std::vector<Key>> Key::FromSet(const json::Node& set) {
  const openssl::ErrorScope errors;
  const json::Node& list = set["keys"];
  if (!list.is_list()) return absl::InvalidArgumentError("the key set has no list \"keys\"");
  std::vector<Key> keys;
  size_t imports = 0;
  for (const json::Node& jwk : list.children) {
    if (keys.size() == kMaxKeys || imports == kMaxImports) break;
    if (!IsForSignatures(jwk)) continue;
    ++imports;
    absl::StatusOr<Key> key = FromPublic(ImportJwk(jwk));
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
  const openssl::ErrorScope errors;
  if (type_ == KeyType::kSecret) {
    std::array<unsigned char, EVP_MAX_MD_SIZE> mac{};
    size_t size = 0;
    return EVP_Q_mac(nullptr, "HMAC", nullptr, algorithm.digest, nullptr, secret_.data(),
                     secret_.size(), Bytes(text), text.size(), mac.data(), mac.size(),
                     &size) != nullptr &&
           size == signature.size() && CRYPTO_memcmp(mac.data(), signature.data(), size) == 0;
  }

  // With PSS, OpenSSL would let a leading zero be left out, which gives a token a second spelling.
  if (type_ == KeyType::kRsa &&
      std::cmp_not_equal(signature.size(), EVP_PKEY_get_size(public_.get()))) {
    return false;
  }
  std::string der;
  if (const Curve* const curve = Row(kCurves, type_, &Curve::type)) {
    signature = der = ToDer(signature, curve->bytes);
  }
  const Owned<EVP_MD_CTX> context(EVP_MD_CTX_new());
  EVP_PKEY_CTX* options = nullptr;
  if (context == nullptr ||
      EVP_DigestVerifyInit_ex(context.get(), &options, algorithm.digest, nullptr, nullptr,
                              public_.get(), nullptr) != 1) {
    return false;
  }
  if (algorithm.name.starts_with("PS") &&
      (EVP_PKEY_CTX_set_rsa_padding(options, RSA_PKCS1_PSS_PADDING) != 1 ||
       EVP_PKEY_CTX_set_rsa_pss_saltlen(options, RSA_PSS_SALTLEN_DIGEST) != 1)) {
    return false;
  }
  return EVP_DigestVerify(context.get(), Bytes(signature), signature.size(), Bytes(text),
                          text.size()) == 1;
}

}  // namespace cuttle::filters::jwt
