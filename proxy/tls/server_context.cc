#include <algorithm>
#include <utility>

#include "absl/container/inlined_vector.h"
#include "absl/log/check.h"
#include "absl/status/status_macros.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "common/crypto/trust.h"
#include "proxy/tls/context.h"
#include "proxy/tls/library.h"
#include "proxy/tls/self_signed.h"
#include "proxy/tls/tickets.h"
#include "proxy/tls/validate.h"

namespace cuttle::tls {
namespace {

constexpr std::string_view kHttp3Alpn = "\x02h3";

int SelectProtocol(SSL* ssl, const uint8_t** selected, uint8_t* selected_size,
                   const uint8_t* offered, unsigned offered_size, void* data) {
  const std::string_view ours =
      SSL_is_quic(ssl) != 0 ? kHttp3Alpn : std::string_view(*static_cast<const std::string*>(data));
  const int result = SSL_select_next_proto(const_cast<uint8_t**>(selected), selected_size,
                                           reinterpret_cast<const uint8_t*>(ours.data()),
                                           ours.size(), offered, offered_size);
  return result == OPENSSL_NPN_NEGOTIATED ? SSL_TLSEXT_ERR_OK : SSL_TLSEXT_ERR_ALERT_FATAL;
}

std::string AlpnList(const ServerContext::Options& options) {
  std::vector<std::string_view> names(options.alpn_protocols.begin(), options.alpn_protocols.end());
  if (options.http && names.empty()) names = {"h2", "http/1.1"};
  if (options.http && std::ranges::count(names, "http/1.1") > 0) names.emplace_back("http/1.0");
  return EncodeAlpn(names);
}

// RFC 6066, section 3: a server that goes by the name says so in its hello.
int AcknowledgeName(SSL* ssl, int* /*alert*/, void* /*data*/) {
  // The hello has been read: see Accept.
  SSL_set_verify(ssl, SSL_CTX_get_verify_mode(SSL_get_SSL_CTX(ssl)), nullptr);
  return SSL_TLSEXT_ERR_OK;
}

int VerifyClient(X509_STORE_CTX* chain, void* trust) {
  return static_cast<const crypto::Trust*>(trust)->Verify(chain, crypto::Peer::kClient) ? 1 : 0;
}

int AcceptAnyCertificate(X509_STORE_CTX* /*chain*/, void* /*data*/) { return 1; }

// The best comes first.
enum class Fit : uint8_t { kExact, kWildcard, kNone };

// In a certificate, a wildcard stands for one label.
Fit FitOf(const std::vector<std::string>& names, std::string_view server_name) {
  const std::string_view parent =
      server_name.substr(std::min(server_name.find('.'), server_name.size()));
  Fit fit = Fit::kNone;
  for (const std::string_view name : names) {
    if (name == server_name) return Fit::kExact;
    if (name.starts_with("*.") && name.substr(1) == parent) fit = Fit::kWildcard;
  }
  return fit;
}

}  // namespace

// The context's callbacks point into it, so a session holds it until its handshake is over.
struct ServerContext::State {
  bssl::UniquePtr<SSL_CTX> context = NewContext();
  // Those with the cheaper keys come first.
  std::vector<Credential> credentials;
  crypto::Trust clients;
  std::string alpn;
};

absl::StatusOr<std::shared_ptr<const ServerContext>> ServerContext::Create(const Options& options,
                                                                           absl::Status& skipped) {
  const bool required = options.client_auth == ClientAuth::kRequired;
  if (required && options.client_cas.empty()) {
    return absl::InvalidArgumentError("client certificates are required, and no CA is given");
  }
  if (options.tls12_only && options.tls13_only) {
    return absl::InvalidArgumentError("no version of TLS is allowed");
  }
  ABSL_RETURN_IF_ERROR(ValidateCipherSuites(options.cipher_suites));
  ABSL_RETURN_IF_ERROR(ValidateAlpnProtocols(options.alpn_protocols, options.http));
  absl::StatusOr<crypto::Trust> clients = crypto::Trust::Of(options.client_cas);
  if (!clients.ok()) {
    return absl::InvalidArgumentError(absl::StrCat("client CAs: ", clients.status().message()));
  }

  const auto state = std::make_shared<State>();
  state->clients = *std::move(clients);
  state->alpn = AlpnList(options);
  std::vector<KeyPair> pairs = options.certificates;
  if (pairs.empty() && options.self_signed) pairs.push_back(SelfSignedFor(options.cipher_suites));
  for (const KeyPair& pair : pairs) {
    absl::StatusOr<Credential> credential = Credential::Load(pair);
    skipped.Update(credential.status());
    if (credential.ok()) state->credentials.push_back(*std::move(credential));
  }
  if (state->credentials.empty()) {
    return skipped.ok() ? absl::InvalidArgumentError("there is no certificate") : skipped;
  }
  std::ranges::stable_sort(state->credentials, {}, &Credential::rsa);

  SSL_CTX* const context = state->context.get();
  if (options.tls13_only) SSL_CTX_set_min_proto_version(context, TLS1_3_VERSION);
  if (options.tls12_only) SSL_CTX_set_max_proto_version(context, TLS1_2_VERSION);
  if (options.prefer_client_ciphers) {
    SSL_CTX_clear_options(context, SSL_OP_CIPHER_SERVER_PREFERENCE);
  }
  if (!options.cipher_suites.empty()) {
    CHECK(
        SSL_CTX_set_strict_cipher_list(context, absl::StrJoin(options.cipher_suites, ":").c_str()));
  }
  if (!state->alpn.empty()) SSL_CTX_set_alpn_select_cb(context, SelectProtocol, &state->alpn);
  SSL_CTX_set_tlsext_servername_callback(context, AcknowledgeName);
  if (options.client_auth == ClientAuth::kNone) {
    UseSharedTicketKeys(context);
  } else {
    // A resumed session skips the client's certificate, and could be renewed long past its expiry.
    SSL_CTX_set_options(context, SSL_OP_NO_TICKET);
    SSL_CTX_set1_verify_cert_store(context, state->clients.store());
    SSL_CTX_set_verify(context, SSL_VERIFY_PEER | (required ? SSL_VERIFY_FAIL_IF_NO_PEER_CERT : 0),
                       nullptr);
    SSL_CTX_set_cert_verify_callback(context, required ? VerifyClient : AcceptAnyCertificate,
                                     &state->clients);
  }

  std::shared_ptr<ServerContext> server(new ServerContext);
  server->state_ = state;
  server->name_ = options.name;
  if (required) server->required_cas_ = Fingerprint(options.client_cas);
  return server;
}

std::unique_ptr<Session> ServerContext::Accept(const ClientHello& hello) const {
  auto session = std::make_unique<Session>(SSL_new(state_->context.get()));
  Prepare(*session, hello.server_name);
  SSL* const ssl = static_cast<ConnectionInfo&>(*session).ssl_;
  // BoringSSL takes a message of over 16 KiB only while it may get a certificate.
  SSL_set_verify(ssl, SSL_VERIFY_PEER, nullptr);
  SSL_set_accept_state(ssl);
  return session;
}

void ServerContext::TakeOver(ConnectionInfo& connection, std::string_view server_name) const {
  SSL_CTX* const context = state_->context.get();
  SSL_set_SSL_CTX(connection.ssl_, context);
  // That copies neither of these.
  SSL_set_verify(connection.ssl_, SSL_CTX_get_verify_mode(context), nullptr);
  SSL_set_options(connection.ssl_, SSL_CTX_get_options(context));
  Prepare(connection, server_name);
}

void ServerContext::Prepare(ConnectionInfo& connection, std::string_view server_name) const {
  SSL* const ssl = connection.ssl_;
  // BoringSSL takes the first that the client can verify.
  absl::InlinedVector<std::pair<Fit, size_t>, 4> order;
  for (const Credential& credential : state_->credentials) {
    order.emplace_back(FitOf(credential.dns_names, server_name), order.size());
  }
  std::ranges::sort(order);
  for (const auto& [fit, i] : order) SSL_add1_credential(ssl, state_->credentials[i].handle.get());
  // RFC 6066, section 3: a session does not resume under another name.
  const std::string scope = Fingerprint({name_, server_name});
  SSL_set_session_id_context(ssl, reinterpret_cast<const uint8_t*>(scope.data()), scope.size());
  connection.context_ = state_;
  connection.checked_against_ = required_cas_;
}

bool ServerContext::Admits(ConnectionInfo& connection) const {
  if (required_cas_.empty() || connection.checked_against_ == required_cas_) return true;
  const crypto::ErrorScope errors;
  const crypto::Trust& clients = state_->clients;
  const bssl::UniquePtr<X509> leaf(SSL_get_peer_certificate(connection.ssl_));
  const bssl::UniquePtr<X509_STORE_CTX> check(X509_STORE_CTX_new());
  const bool valid = leaf &&
                     X509_STORE_CTX_init(check.get(), clients.store(), leaf.get(),
                                         SSL_get_peer_cert_chain(connection.ssl_)) == 1 &&
                     X509_STORE_CTX_set_default(check.get(), "ssl_client") == 1 &&
                     clients.Verify(check.get(), crypto::Peer::kClient);
  if (valid) connection.checked_against_ = required_cas_;
  return valid;
}

}  // namespace cuttle::tls
