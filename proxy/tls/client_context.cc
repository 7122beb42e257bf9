#include <algorithm>

#include "absl/log/check.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"
#include "common/crypto/trust.h"
#include "proxy/io/address.h"
#include "proxy/tls/context.h"
#include "proxy/tls/library.h"
#include "proxy/tls/validate.h"

namespace cuttle::tls {
namespace {

bool IsFor(X509* certificate, const std::string& name) {
  if (io::Address::ParseIp(name)) return X509_check_ip_asc(certificate, name.c_str(), 0) == 1;
  return X509_check_host(certificate, name.data(), name.size(), X509_CHECK_FLAG_NEVER_CHECK_SUBJECT,
                         nullptr) == 1;
}

}  // namespace

struct ClientContext::Verifier {
  static int Verify(X509_STORE_CTX* chain, void* data) {
    const auto& self = *static_cast<const Verifier*>(data);
    if (!self.trust.Verify(chain, crypto::Peer::kServer)) return 0;
    // The chain also has the leaf and the trusted CA.
    if (sk_X509_num(X509_STORE_CTX_get0_chain(chain)) > size_t{self.max_intermediates} + 2) {
      X509_STORE_CTX_set_error(chain, X509_V_ERR_CERT_CHAIN_TOO_LONG);
      return 0;
    }
    X509* const leaf = X509_STORE_CTX_get0_cert(chain);
    const std::vector<std::string> uris = AlternativeNames(leaf, GEN_URI);
    if (std::ranges::any_of(self.names,
                            [&](const std::string& name) { return IsFor(leaf, name); }) ||
        std::ranges::find_first_of(uris, self.uris) != uris.end()) {
      return 1;
    }
    X509_STORE_CTX_set_error(chain, X509_V_ERR_HOSTNAME_MISMATCH);
    return 0;
  }

  bssl::UniquePtr<SSL_CTX> context;
  crypto::Trust trust;
  std::vector<std::string> names;
  std::vector<std::string> uris;
  uint32_t max_intermediates;
};

ClientContext::ClientContext() = default;
ClientContext::~ClientContext() = default;

absl::StatusOr<std::shared_ptr<const ClientContext>> ClientContext::Create(const Options& options) {
  // Neither SNI nor a certificate has the dot of the root.
  const std::string server_name(absl::StripSuffix(options.server_name, "."));
  std::vector<std::string> names = options.dns_names;
  if (names.empty() && options.uris.empty()) names.push_back(server_name);
  if (!options.insecure && std::ranges::count(names, "") > 0) {
    return absl::InvalidArgumentError(
        "there is no name to check the backend's certificate against");
  }
  absl::StatusOr<crypto::Trust> trust = options.insecure      ? crypto::Trust()
                                        : options.cas.empty() ? crypto::Trust::OfSystem()
                                                              : crypto::Trust::Of(options.cas);
  if (!trust.ok()) {
    return absl::InvalidArgumentError(absl::StrCat("CAs: ", trust.status().message()));
  }
  bssl::UniquePtr<SSL_CTX> created = NewContext();
  SSL_CTX* const context = created.get();
  if (options.only_1_2) SSL_CTX_set_max_proto_version(context, TLS1_2_VERSION);
  if (options.only_1_3) SSL_CTX_set_min_proto_version(context, TLS1_3_VERSION);
  if (absl::Status status = ValidateCipherSuites(options.cipher_suites); !status.ok())
    return status;
  const std::string suites = absl::StrJoin(options.cipher_suites, ":");
  if (!suites.empty()) CHECK(SSL_CTX_set_strict_cipher_list(context, suites.c_str()));
  if (const KeyPair& own = options.client_certificate; !own.chain.empty() || !own.key.empty()) {
    const absl::StatusOr<Credential> credential = Credential::Load(own);
    if (!credential.ok()) {
      return absl::InvalidArgumentError(
          absl::StrCat("client certificate: ", credential.status().message()));
    }
    SSL_CTX_add1_credential(context, credential->handle.get());
  }
  SSL_CTX_set1_verify_cert_store(context, trust->store());

  std::shared_ptr<ClientContext> client(new ClientContext);
  const uint32_t max_intermediates = options.max_intermediates.value_or(UINT32_MAX);
  const std::string choices =
      absl::StrCat(options.insecure, options.omit_server_name, options.only_1_2, options.only_1_3,
                   max_intermediates, ":", suites);
  client->fingerprint_ =
      Fingerprint({server_name, Fingerprint(options.cas), Fingerprint({names.begin(), names.end()}),
                   Fingerprint({options.uris.begin(), options.uris.end()}),
                   options.client_certificate.chain, choices});
  // SNI cannot carry an address.
  if (!options.omit_server_name && !io::Address::ParseIp(server_name)) {
    client->server_name_ = server_name;
  }
  client->verifier_ = std::make_unique<Verifier>(std::move(created), *std::move(trust),
                                                 std::move(names), options.uris, max_intermediates);
  SSL_CTX_set_verify(context, options.insecure ? SSL_VERIFY_NONE : SSL_VERIFY_PEER, nullptr);
  SSL_CTX_set_cert_verify_callback(context, Verifier::Verify, client->verifier_.get());
  return client;
}

std::unique_ptr<Session> ClientContext::Connect(std::string_view protocol) const {
  SSL* const ssl = SSL_new(verifier_->context.get());
  SSL_set_connect_state(ssl);
  if (!server_name_.empty()) SSL_set_tlsext_host_name(ssl, server_name_.c_str());
  if (!protocol.empty()) {
    const std::string list = EncodeAlpn({protocol});
    SSL_set_alpn_protos(ssl, reinterpret_cast<const uint8_t*>(list.data()), list.size());
  }
  auto session = std::make_unique<Session>(ssl);
  session->context_ = shared_from_this();
  session->needs_http2_ = protocol == "h2";
  return session;
}

}  // namespace cuttle::tls
