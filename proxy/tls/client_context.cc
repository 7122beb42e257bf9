#include <algorithm>
#include <cstdlib>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "proxy/io/address.h"
#include "proxy/tls/context.h"
#include "proxy/tls/library.h"

namespace cuttle::tls {
namespace {

// Null if the system has no CAs. The libraries' own default is a path on the machine that built
// them.
X509_STORE* SystemStore() {
  static X509_STORE* const store = []() -> X509_STORE* {
    const char* const chosen = std::getenv("SSL_CERT_FILE");  // NOLINT(concurrency-mt-unsafe)
    Owned<X509_STORE> loaded(X509_STORE_new());
    std::vector paths = {"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt",
                         "/etc/ssl/cert.pem"};
    // If that one cannot be read, falling back would trust CAs that its owner left out.
    if (chosen != nullptr && *chosen != '\0') paths = {chosen};
    for (const char* path : paths) {
      if (X509_STORE_load_locations(loaded.get(), path, nullptr) == 1) {
        return loaded.release();
      }
      ERR_clear_error();
    }
    return nullptr;
  }();
  return store;
}

absl::StatusOr<Owned<X509_STORE>> StoreFor(const std::vector<std::string_view>& cas) {
  if (!cas.empty()) return NewStore(cas);
  if (SystemStore() == nullptr) {
    return absl::InvalidArgumentError(
        "the system's CA bundle cannot be read. Name one in SSL_CERT_FILE");
  }
  X509_STORE_up_ref(SystemStore());
  return Owned<X509_STORE>(SystemStore());
}

bool IsFor(X509* certificate, const std::string& name) {
  if (io::Address::ParseIp(name)) return X509_check_ip_asc(certificate, name.c_str(), 0) == 1;
  // To OpenSSL that would mean any name below it.
  if (name.starts_with('.')) return false;
  constexpr unsigned kFlags =
      X509_CHECK_FLAG_NEVER_CHECK_SUBJECT | X509_CHECK_FLAG_NO_PARTIAL_WILDCARDS;
  return X509_check_host(certificate, name.data(), name.size(), kFlags, nullptr) == 1;
}

}  // namespace

struct ClientContext::Verifier {
  static int Verify(X509_STORE_CTX* chain, void* data) {
    if (!VerifyChain(chain)) return 0;
    const auto& self = *static_cast<const Verifier*>(data);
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

  Owned<SSL_CTX> context;
  std::vector<std::string> names;
  std::vector<std::string> uris;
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
  absl::StatusOr<Owned<X509_STORE>> store = options.insecure ? NewStore({}) : StoreFor(options.cas);
  if (!store.ok())
    return absl::InvalidArgumentError(absl::StrCat("CAs: ", store.status().message()));
  absl::StatusOr<Owned<SSL_CTX>> created = NewContext();
  if (!created.ok()) return created.status();
  SSL_CTX* const context = created->get();
  if (const KeyPair& own = options.client_certificate; !own.chain.empty() || !own.key.empty()) {
    if (const absl::Status status = UseKeyPair(context, own.chain, own.key); !status.ok()) {
      return absl::InvalidArgumentError(absl::StrCat("client certificate: ", status.message()));
    }
  }

  std::shared_ptr<ClientContext> client(new ClientContext);
  client->fingerprint_ =
      Fingerprint({server_name, Fingerprint(options.cas), Fingerprint({names.begin(), names.end()}),
                   Fingerprint({options.uris.begin(), options.uris.end()}),
                   options.client_certificate.chain, options.insecure ? "insecure" : ""});
  // SNI cannot carry an address.
  if (!io::Address::ParseIp(server_name)) client->server_name_ = server_name;
  client->verifier_ =
      std::make_unique<Verifier>(*std::move(created), std::move(names), options.uris);
  SSL_CTX_set_cert_store(context, store->release());
  SSL_CTX_set_verify(context, options.insecure ? SSL_VERIFY_NONE : SSL_VERIFY_PEER, nullptr);
  SSL_CTX_set_cert_verify_callback(context, Verifier::Verify, client->verifier_.get());
  return client;
}

std::unique_ptr<Session> ClientContext::Connect(std::string_view protocol) const {
  SSL* const ssl = SSL_new(verifier_->context.get());
  SSL_set_connect_state(ssl);
  if (!server_name_.empty()) SSL_set_tlsext_host_name(ssl, server_name_.c_str());
  if (!protocol.empty()) {
    const std::string list = static_cast<char>(protocol.size()) + std::string(protocol);
    SSL_set_alpn_protos(ssl, reinterpret_cast<const uint8_t*>(list.data()), list.size());
  }
  auto session = std::make_unique<Session>(ssl, shared_from_this());
  session->needs_http2_ = protocol == "h2";
  return session;
}

}  // namespace cuttle::tls
