#pragma once

#include <openssl/x509.h>

#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "common/crypto/chain.h"
#include "common/crypto/pem.h"

namespace cuttle::crypto {

// The CAs that vouch for a peer, and what they have revoked. Immutable, so threads share it.
class Trust {
 public:
  // It trusts nobody.
  Trust() : store_(X509_STORE_new()) {}

  // A bundle is PEM. Each of its certificates is an anchor, be it a root or not, and one of those
  // must have signed each of its CRLs.
  static absl::StatusOr<Trust> Of(const std::vector<std::string_view>& bundles);
  // The file that SSL_CERT_FILE names, or else the distribution's. It is read once.
  static absl::StatusOr<Trust> OfSystem();

  [[nodiscard]] X509_STORE* store() const { return store_.get(); }

  // VerifyChain, which here also refuses what is revoked, and the certificates of a CA whose CRL is
  // out of date. `check` must have been set up with store().
  bool Verify(X509_STORE_CTX* check, Peer peer) const;

  // When the first of the CRLs is out of date.
  [[nodiscard]] absl::Time next_update() const;

 private:
  struct Revocations {
    bssl::UniquePtr<X509_CRL> list;
    bssl::UniquePtr<X509> issuer;
    absl::Time next_update;
  };

  absl::Status Add(std::string_view bundle);
  bool VerifyWithCurrentCas(X509_STORE_CTX* check, Peer peer) const;
  // These return an X509_V code.
  [[nodiscard]] int CheckRevocations(const STACK_OF(X509) * chain) const;
  [[nodiscard]] int CheckRevocation(X509* certificate) const;
  // The one of the CAs that has signed it, unless it is self-signed.
  [[nodiscard]] X509* FindIssuer(X509* certificate) const;

  bssl::UniquePtr<X509_STORE> store_;
  Certificates cas_;
  // While all of those are valid.
  absl::Time all_valid_from_ = absl::InfinitePast();
  absl::Time all_valid_until_ = absl::InfiniteFuture();
  std::vector<Revocations> revocations_;
};

// The infinite past if it is malformed.
absl::Time ToTime(const ASN1_TIME* time);

}  // namespace cuttle::crypto
