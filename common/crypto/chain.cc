#include "common/crypto/chain.h"

#include <openssl/mem.h>
#include <openssl/obj.h>
#include <openssl/rsa.h>

#include <span>

#include "common/crypto/der.h"
#include "common/crypto/pem.h"

namespace cuttle::crypto {
namespace {

// Some tools give 2047 bits when asked for 2048.
constexpr int kMinRsaBytes = 256;

std::span<const uint8_t> BytesOf(const ASN1_STRING* string) {
  return {ASN1_STRING_get0_data(string), static_cast<size_t>(ASN1_STRING_length(string))};
}

// BoringSSL wants the salt as long as the digest, and OpenSSL 3.0 makes it as long as it can be.
template <typename Signed, typename Encode>
bool HasPssSignature(const Signed* object, Encode encode, const X509_ALGOR* algorithm,
                     const ASN1_BIT_STRING* signature, EVP_PKEY* key) {
  const ASN1_OBJECT* oid = nullptr;
  int type = V_ASN1_UNDEF;
  const void* value = nullptr;
  X509_ALGOR_get0(&oid, &type, &value, algorithm);
  if (OBJ_obj2nid(oid) != NID_rsassaPss || type != V_ASN1_SEQUENCE) return false;
  const std::span<const uint8_t> der = BytesOf(static_cast<const ASN1_STRING*>(value));
  const uint8_t* at = der.data();
  const bssl::UniquePtr<RSA_PSS_PARAMS> parameters(
      d2i_RSA_PSS_PARAMS(nullptr, &at, std::ssize(der)));
  if (!parameters || parameters->hashAlgorithm == nullptr) return false;
  const int digest = OBJ_obj2nid(parameters->hashAlgorithm->algorithm);
  if (digest != NID_sha256 && digest != NID_sha384 && digest != NID_sha512) return false;

  uint8_t* text = nullptr;
  const int size = encode(object, &text);
  const bssl::UniquePtr<uint8_t> owned(text);
  bssl::ScopedEVP_MD_CTX context;
  EVP_PKEY_CTX* options = nullptr;
  return size > 0 &&
         EVP_DigestVerifyInit(context.get(), &options, EVP_get_digestbynid(digest), nullptr, key) ==
             1 &&
         EVP_PKEY_CTX_set_rsa_padding(options, RSA_PKCS1_PSS_PADDING) == 1 &&
         EVP_PKEY_CTX_set_rsa_pss_saltlen(options, RSA_PSS_SALTLEN_AUTO) == 1 &&
         EVP_DigestVerify(context.get(), BytesOf(signature).data(), BytesOf(signature).size(), text,
                          size) == 1;
}

// RFC 5280, section 4.2.1.10: a range is an address and then its mask.
bool IsInAny(std::span<const uint8_t> address, const STACK_OF(GENERAL_SUBTREE) * ranges) {
  for (const GENERAL_SUBTREE* const subtree : ranges) {
    const std::span<const uint8_t> range = BytesOf(subtree->base->d.iPAddress);
    bool inside = range.size() == 2 * address.size();
    for (size_t i = 0; inside && i < address.size(); ++i) {
      inside = ((address[i] ^ range[i]) & range[address.size() + i]) == 0;
    }
    if (inside) return true;
  }
  return false;
}

bssl::UniquePtr<STACK_OF(GENERAL_SUBTREE)> TakeRanges(STACK_OF(GENERAL_SUBTREE) * subtrees) {
  bssl::UniquePtr<STACK_OF(GENERAL_SUBTREE)> ranges(sk_GENERAL_SUBTREE_new_null());
  for (size_t i = sk_GENERAL_SUBTREE_num(subtrees); i-- > 0;) {
    if (sk_GENERAL_SUBTREE_value(subtrees, i)->base->type != GEN_IPADD) continue;
    sk_GENERAL_SUBTREE_push(ranges.get(), sk_GENERAL_SUBTREE_delete(subtrees, i));
  }
  return ranges;
}

// All of a CA's name constraints, of which BoringSSL cannot check those on IP addresses.
int CheckNames(const X509* certificate, const X509* ca) {
  // BoringSSL has refused a certificate in which either of these is malformed.
  const bssl::UniquePtr<NAME_CONSTRAINTS> constraints(
      static_cast<NAME_CONSTRAINTS*>(X509_get_ext_d2i(ca, NID_name_constraints, nullptr, nullptr)));
  if (!constraints) return X509_V_OK;
  const bssl::UniquePtr<GENERAL_NAMES> names(static_cast<GENERAL_NAMES*>(
      X509_get_ext_d2i(certificate, NID_subject_alt_name, nullptr, nullptr)));
  // It also bounds the product of names and constraints.
  if (const int error = NAME_CONSTRAINTS_check(certificate, constraints.get());
      error != X509_V_ERR_UNSUPPORTED_CONSTRAINT_TYPE) {
    return error;
  }
  const auto permitted = TakeRanges(constraints->permittedSubtrees);
  const auto excluded = TakeRanges(constraints->excludedSubtrees);
  for (const GENERAL_NAME* const name : names.get()) {
    if (name->type != GEN_IPADD) continue;
    const std::span<const uint8_t> address = BytesOf(name->d.iPAddress);
    if (IsInAny(address, excluded.get())) return X509_V_ERR_EXCLUDED_VIOLATION;
    if (sk_GENERAL_SUBTREE_num(permitted.get()) > 0 && !IsInAny(address, permitted.get())) {
      return X509_V_ERR_PERMITTED_VIOLATION;
    }
  }
  return NAME_CONSTRAINTS_check(certificate, constraints.get());
}

// An error that is waived here may hide others of the same step, so each case does the whole step
// again for its certificate.
int Reconsider(int ok, X509_STORE_CTX* check) {
  if (ok == 1) return 1;
  const ErrorScope errors;
  const STACK_OF(X509)* const chain = X509_STORE_CTX_get0_chain(check);
  const size_t depth = X509_STORE_CTX_get_error_depth(check);
  if (depth + 1 >= sk_X509_num(chain)) return 0;
  const X509* const certificate = sk_X509_value(chain, depth);
  int error = X509_STORE_CTX_get_error(check);
  if (error == X509_V_ERR_CERT_SIGNATURE_FAILURE ||
      error == X509_V_ERR_UNABLE_TO_DECODE_ISSUER_PUBLIC_KEY) {
    if (IsSignedBy(certificate, sk_X509_value(chain, depth + 1))) error = X509_V_OK;
  } else if (error == X509_V_ERR_UNSUPPORTED_CONSTRAINT_TYPE) {
    error = X509_V_OK;
    for (size_t i = depth + 1; error == X509_V_OK && i < sk_X509_num(chain); ++i) {
      error = CheckNames(certificate, sk_X509_value(chain, i));
    }
  } else {
    return 0;
  }
  X509_STORE_CTX_set_error(check, error);
  return error == X509_V_OK ? 1 : 0;
}

// Nothing rests on an anchor's signature. Of BoringSSL's curves only P-224 is smaller than ours,
// and it is as strong as RSA of 2048 bits.
bool IsWeak(const X509* certificate, bool anchor) {
  const auto key = KeyOf(X509_get_X509_PUBKEY(certificate));
  if (!key || (EVP_PKEY_id(key.get()) == EVP_PKEY_RSA && EVP_PKEY_size(key.get()) < kMinRsaBytes)) {
    return true;
  }
  int digest = NID_undef;
  OBJ_find_sigid_algs(X509_get_signature_nid(certificate), &digest, nullptr);
  return !anchor && (digest == NID_sha1 || digest == NID_md5 || digest == NID_md4);
}

// Without this, a peer whose own certificate is in the bundle could issue others in any name.
// `below` counts the CAs between it and the leaf.
int CheckIssuer(X509* ca, Peer peer, bool anchor, long below) {
  // Old roots say what they are by their key usage alone, and BoringSSL has checked that.
  const bool by_usage =
      anchor && (X509_get_extension_flags(ca) & (EXFLAG_BCONS | EXFLAG_KUSAGE)) == EXFLAG_KUSAGE;
  if (X509_check_ca(ca) != 1 && !by_usage) return X509_V_ERR_INVALID_CA;
  const uint32_t purposes = peer == Peer::kClient ? XKU_SSL_CLIENT : XKU_SSL_SERVER | XKU_SGC;
  if ((X509_get_extended_key_usage(ca) & purposes) == 0) return X509_V_ERR_INVALID_PURPOSE;
  const long most = X509_get_pathlen(ca);
  return most >= 0 && below > most ? X509_V_ERR_PATH_LENGTH_EXCEEDED : X509_V_OK;
}

int CheckEach(const STACK_OF(X509) * chain, Peer peer) {
  const int purpose = peer == Peer::kClient ? X509_PURPOSE_SSL_CLIENT : X509_PURPOSE_SSL_SERVER;
  if (X509_check_purpose(sk_X509_value(chain, 0), purpose, /*ca=*/0) != 1) {
    return X509_V_ERR_INVALID_PURPOSE;
  }
  long below = 0;
  for (size_t i = 0, size = sk_X509_num(chain); i < size; ++i) {
    X509* const certificate = sk_X509_value(chain, i);
    const bool anchor = i + 1 == size;
    const uint32_t flags = X509_get_extension_flags(certificate);
    if ((flags & EXFLAG_CRITICAL) != 0) return X509_V_ERR_UNHANDLED_CRITICAL_EXTENSION;
    if (IsWeak(certificate, anchor)) return X509_V_ERR_CERT_REJECTED;
    if (i == 0) continue;
    if (const int error = CheckIssuer(certificate, peer, anchor, below); error != X509_V_OK) {
      return error;
    }
    if ((flags & EXFLAG_SI) == 0) ++below;
  }
  return X509_V_OK;
}

}  // namespace

bool VerifyChain(X509_STORE_CTX* check, Peer peer) {
  const ErrorScope errors;
  X509_STORE_CTX_set_verify_cb(check, Reconsider);
  if (X509_verify_cert(check) != 1) return false;
  const int error = CheckEach(X509_STORE_CTX_get0_chain(check), peer);
  X509_STORE_CTX_set_error(check, error);
  return error == X509_V_OK;
}

bool IsSignedBy(const X509* certificate, const X509* issuer) {
  const ErrorScope errors;
  const auto key = KeyOf(X509_get_X509_PUBKEY(issuer));
  const ASN1_BIT_STRING* signature = nullptr;
  const X509_ALGOR* algorithm = nullptr;
  X509_get0_signature(&signature, &algorithm, certificate);
  return key && X509_ALGOR_cmp(algorithm, X509_get0_tbs_sigalg(certificate)) == 0 &&
         (X509_verify(certificate, key.get()) == 1 ||
          HasPssSignature(certificate, i2d_X509_tbs, algorithm, signature, key.get()));
}

bool IsSignedBy(const X509_CRL* list, const X509* issuer) {
  const ErrorScope errors;
  const auto key = KeyOf(X509_get_X509_PUBKEY(issuer));
  const ASN1_BIT_STRING* signature = nullptr;
  const X509_ALGOR* algorithm = nullptr;
  X509_CRL_get0_signature(list, &signature, &algorithm);
  return key && (X509_CRL_verify(list, key.get()) == 1 ||
                 HasPssSignature(list, i2d_X509_CRL_tbs, algorithm, signature, key.get()));
}

}  // namespace cuttle::crypto
