#include "common/crypto/der.h"

#include <openssl/bytestring.h>
#include <openssl/ec_key.h>
#include <openssl/rsa.h>

#include <array>
#include <optional>
#include <vector>

namespace cuttle::crypto {
namespace {

constexpr CBS_ASN1_TAG kFirstOptional = CBS_ASN1_CONTEXT_SPECIFIC | CBS_ASN1_CONSTRUCTED;
constexpr unsigned kMaxExponentBits = 64;

CBS ToCbs(std::string_view bytes) { return {bssl::StringAsBytes(bytes)}; }

// The content of the next element, if it has this tag. Its length need not be in the shortest form.
std::optional<CBS> Take(CBS& from, CBS_ASN1_TAG tag) {
  CBS element;
  size_t header = 0;
  int indefinite = 0;
  if (CBS_peek_asn1_tag(&from, tag) != 1 ||
      CBS_get_any_ber_asn1_element(&from, &element, nullptr, &header, nullptr, &indefinite) != 1 ||
      indefinite != 0) {
    return std::nullopt;
  }
  CBS_skip(&element, header);
  return element;
}

// Some tools write a leading zero too many, or too few.
bssl::UniquePtr<BIGNUM> TakeNumber(CBS& from, CBS_ASN1_TAG tag = CBS_ASN1_INTEGER) {
  const std::optional<CBS> bytes = Take(from, tag);
  return bssl::UniquePtr<BIGNUM>(bytes ? BN_bin2bn(CBS_data(&*bytes), CBS_len(&*bytes), nullptr)
                                       : nullptr);
}

bssl::UniquePtr<EVP_PKEY> Wrap(const bssl::UniquePtr<RSA>& rsa) {
  bssl::UniquePtr<EVP_PKEY> key(EVP_PKEY_new());
  return rsa && EVP_PKEY_set1_RSA(key.get(), rsa.get()) == 1 ? std::move(key) : nullptr;
}

bssl::UniquePtr<EVP_PKEY> Wrap(const bssl::UniquePtr<EC_KEY>& ec) {
  bssl::UniquePtr<EVP_PKEY> key(EVP_PKEY_new());
  return EVP_PKEY_set1_EC_KEY(key.get(), ec.get()) == 1 ? std::move(key) : nullptr;
}

// A key without numbers yet. `parameters` name the curve or spell it out.
bssl::UniquePtr<EC_KEY> OnCurve(CBS parameters) {
  const bssl::UniquePtr<EC_GROUP> curve(EC_KEY_parse_parameters(&parameters));
  bssl::UniquePtr<EC_KEY> ec(EC_KEY_new());
  return curve && EC_KEY_set_group(ec.get(), curve.get()) == 1 ? std::move(ec) : nullptr;
}

// RFC 8017, appendix A.1.2, after the version. The primes are left out, since there may be more
// than two, or they may not fit. Signing is then about four times as slow.
bssl::UniquePtr<EVP_PKEY> RsaWithoutPrimes(CBS fields) {
  const auto n = TakeNumber(fields);
  const auto e = TakeNumber(fields);
  const auto d = TakeNumber(fields);
  if (!n || !e || !d) return nullptr;
  const bssl::UniquePtr<RSA> rsa(RSA_new_private_key_no_crt(n.get(), e.get(), d.get()));
  if (!rsa) return nullptr;
  // Nothing else would notice a damaged `d`. BoringSSL verifies each signature that it makes.
  const std::array<uint8_t, 32> digest{};
  std::vector<uint8_t> signature(RSA_size(rsa.get()));
  unsigned size = 0;
  return RSA_sign(NID_sha256, digest.data(), digest.size(), signature.data(), &size, rsa.get()) == 1
             ? Wrap(rsa)
             : nullptr;
}

// RFC 5915, after the version. The public half may be absent or in any form, so it is derived.
bssl::UniquePtr<EVP_PKEY> EcWithoutPoint(CBS fields, CBS outer_parameters) {
  const auto scalar = TakeNumber(fields, CBS_ASN1_OCTETSTRING);
  const auto ec = OnCurve(Take(fields, kFirstOptional).value_or(outer_parameters));
  if (!scalar || !ec || EC_KEY_set_private_key(ec.get(), scalar.get()) != 1) return nullptr;
  const EC_GROUP* const curve = EC_KEY_get0_group(ec.get());
  const bssl::UniquePtr<EC_POINT> point(EC_POINT_new(curve));
  return EC_POINT_mul(curve, point.get(), scalar.get(), nullptr, nullptr, nullptr) == 1 &&
                 EC_KEY_set_public_key(ec.get(), point.get()) == 1
             ? Wrap(ec)
             : nullptr;
}

// What follows the version of a structure that starts with one.
std::optional<CBS> FieldsOf(CBS der) {
  std::optional<CBS> fields = Take(der, CBS_ASN1_SEQUENCE);
  return fields && Take(*fields, CBS_ASN1_INTEGER) ? fields : std::nullopt;
}

bssl::UniquePtr<EVP_PKEY> ParseBareKey(CBS der, CBS outer_parameters) {
  const std::optional<CBS> fields = FieldsOf(der);
  if (!fields) return nullptr;
  if (CBS_peek_asn1_tag(&*fields, CBS_ASN1_OCTETSTRING) == 1) {
    return EcWithoutPoint(*fields, outer_parameters);
  }
  const bssl::UniquePtr<RSA> rsa(RSA_parse_private_key(&der));
  return rsa ? Wrap(rsa) : RsaWithoutPrimes(*fields);
}

}  // namespace

bssl::UniquePtr<EVP_PKEY> ParsePrivateKey(std::string_view der) {
  CBS whole = ToCbs(der);
  if (bssl::UniquePtr<EVP_PKEY> key{EVP_parse_private_key(&whole)}) return key;
  std::optional<CBS> fields = FieldsOf(ToCbs(der));
  std::optional<CBS> algorithm = fields ? Take(*fields, CBS_ASN1_SEQUENCE) : std::nullopt;
  if (!algorithm) return ParseBareKey(ToCbs(der), {});

  // RFC 5958. The attributes and the public key that may follow are of no use here.
  const std::optional<CBS> oid = Take(*algorithm, CBS_ASN1_OBJECT);
  std::optional<CBS> bare = Take(*fields, CBS_ASN1_OCTETSTRING);
  if (!oid || !bare) return nullptr;
  if (OBJ_cbs2nid(&*oid) != NID_ED25519) return ParseBareKey(*bare, *algorithm);
  const std::optional<CBS> seed = Take(*bare, CBS_ASN1_OCTETSTRING);
  return bssl::UniquePtr<EVP_PKEY>(
      seed ? EVP_PKEY_from_raw_private_key(EVP_pkey_ed25519(), CBS_data(&*seed), CBS_len(&*seed))
           : nullptr);
}

bssl::UniquePtr<X509> ParseCertificate(std::string_view der) {
  const auto parse = [](const uint8_t* bytes, size_t size) {
    return bssl::UniquePtr<X509>(d2i_X509(nullptr, &bytes, static_cast<long>(size)));
  };
  CBS whole = ToCbs(der);
  if (auto certificate = parse(CBS_data(&whole), CBS_len(&whole))) return certificate;
  CBS rest;
  CBS fields;
  if (CBS_get_asn1(&whole, &rest, CBS_ASN1_SEQUENCE) != 1 ||
      CBS_get_asn1(&rest, &fields, CBS_ASN1_SEQUENCE) != 1) {
    return nullptr;
  }
  Take(fields, kFirstOptional);
  bssl::ScopedCBB out;
  CBB certificate;
  CBB body;
  CBB version;
  const bool built = CBB_init(out.get(), der.size()) == 1 &&
                     CBB_add_asn1(out.get(), &certificate, CBS_ASN1_SEQUENCE) == 1 &&
                     CBB_add_asn1(&certificate, &body, CBS_ASN1_SEQUENCE) == 1 &&
                     CBB_add_asn1(&body, &version, kFirstOptional) == 1 &&
                     CBB_add_asn1_uint64(&version, X509_VERSION_3) == 1 &&
                     CBB_add_bytes(&body, CBS_data(&fields), CBS_len(&fields)) == 1 &&
                     CBB_add_bytes(&certificate, CBS_data(&rest), CBS_len(&rest)) == 1 &&
                     CBB_flush(out.get()) == 1;
  return built ? parse(CBB_data(out.get()), CBB_len(out.get())) : nullptr;
}

RawKey RawKey::Of(const X509_PUBKEY* info) {
  ASN1_OBJECT* oid = nullptr;
  const uint8_t* bytes = nullptr;
  int size = 0;
  X509_ALGOR* parameters = nullptr;
  X509_PUBKEY_get0_param(&oid, &bytes, &size, &parameters, const_cast<X509_PUBKEY*>(info));
  return {OBJ_obj2nid(oid), parameters,
          bssl::BytesAsStringView({bytes, static_cast<size_t>(size)})};
}

bssl::UniquePtr<EVP_PKEY> KeyOf(const X509_PUBKEY* info) {
  if (bssl::UniquePtr<EVP_PKEY> key{X509_PUBKEY_get(info)}) return key;
  const RawKey raw = RawKey::Of(info);
  CBS bytes = ToCbs(raw.bytes);
  if (raw.algorithm == NID_rsaEncryption || raw.algorithm == NID_rsassaPss) {
    CBS fields = Take(bytes, CBS_ASN1_SEQUENCE).value_or(CBS{});
    const auto n = TakeNumber(fields);
    const auto e = TakeNumber(fields);
    if (!n || !e || BN_num_bits(e.get()) > kMaxExponentBits) return nullptr;
    return Wrap(bssl::UniquePtr<RSA>(RSA_new_public_key_large_e(n.get(), e.get())));
  }
  int type = V_ASN1_UNDEF;
  const void* value = nullptr;
  X509_ALGOR_get0(nullptr, &type, &value, raw.parameters);
  if (raw.algorithm != NID_X9_62_id_ecPublicKey || type != V_ASN1_SEQUENCE) return nullptr;
  const auto* const curve = static_cast<const ASN1_STRING*>(value);
  const auto ec = OnCurve(
      bssl::Span(ASN1_STRING_get0_data(curve), static_cast<size_t>(ASN1_STRING_length(curve))));
  return ec && EC_KEY_oct2key(ec.get(), CBS_data(&bytes), CBS_len(&bytes), nullptr) == 1 ? Wrap(ec)
                                                                                         : nullptr;
}

}  // namespace cuttle::crypto
