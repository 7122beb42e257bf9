#include <openssl/ec.h>

#include <algorithm>
#include <tuple>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "proxy/tls/context.h"
#include "proxy/tls/library.h"
#include "proxy/tls/tickets.h"
#include "proxy/tls/validate.h"

namespace cuttle::tls {
namespace {

int SelectHttpVersion(SSL* /*ssl*/, const uint8_t** selected, uint8_t* selected_size,
                      const uint8_t* offered, unsigned offered_size, void* /*data*/) {
  static constexpr std::string_view kOurs = "\x02h2\x08http/1.1\x08http/1.0";
  const int result = SSL_select_next_proto(const_cast<uint8_t**>(selected), selected_size,
                                           reinterpret_cast<const uint8_t*>(kOurs.data()),
                                           kOurs.size(), offered, offered_size);
  return result == OPENSSL_NPN_NEGOTIATED ? SSL_TLSEXT_ERR_OK : SSL_TLSEXT_ERR_ALERT_FATAL;
}

// RFC 6066, section 3: a server that goes by the name says so in its hello.
int AcknowledgeName(SSL* /*ssl*/, int* /*alert*/, void* /*data*/) { return SSL_TLSEXT_ERR_OK; }

int VerifyClient(X509_STORE_CTX* chain, void* /*data*/) { return VerifyChain(chain) ? 1 : 0; }

int AcceptAnyCertificate(int /*valid*/, X509_STORE_CTX* /*chain*/) {
  // A bad signature leaves errors behind, and the next wait for input would pass for a failure.
  ERR_clear_error();
  return 1;
}

// Zero for a key that no client of ours can use.
uint8_t KeyTypeOf(const EVP_PKEY* key) {
  switch (EVP_PKEY_id(key)) {
    case EVP_PKEY_RSA:
      return EVP_PKEY_bits(key) >= 2048 ? kRsa : 0;
    case EVP_PKEY_ED25519:
      return kEd25519;
    case EVP_PKEY_EC: {
      const EC_KEY* const ec = EVP_PKEY_get0_EC_KEY(key);
      const int curve = ec == nullptr ? NID_undef : EC_GROUP_get_curve_name(EC_KEY_get0_group(ec));
      if (curve == NID_X9_62_prime256v1) return kP256;
      if (curve == NID_secp384r1) return kP384;
      return curve == NID_secp521r1 ? kP521 : 0;
    }
    default:
      return 0;
  }
}

absl::StatusOr<Owned<SSL_CTX>> LoadKeyPair(const KeyPair& pair) {
  absl::StatusOr<Owned<SSL_CTX>> context = NewContext();
  if (!context.ok()) return context;
  if (absl::Status status = UseKeyPair(context->get(), pair.chain, pair.key); !status.ok()) {
    return status;
  }
  if (KeyTypeOf(SSL_CTX_get0_privatekey(context->get())) == 0) {
    return absl::InvalidArgumentError(
        "the key is not RSA of 2048 bits or more, ECDSA on P-256, P-384 or P-521, or Ed25519");
  }
  return context;
}

std::vector<std::string> DnsNames(const SSL_CTX* context) {
  std::vector<std::string> names = AlternativeNames(SSL_CTX_get0_certificate(context), GEN_DNS);
  for (std::string& name : names) absl::AsciiStrToLower(&name);
  return names;
}

enum class Fit : uint8_t { kNone, kWildcard, kExact };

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

// BoringSSL holds one certificate a context, so each has its own.
struct ServerContext::Certificate {
  Owned<SSL_CTX> context;
  std::vector<std::string> names;
  uint8_t key_type;
};

ServerContext::ServerContext() = default;
ServerContext::~ServerContext() = default;

absl::StatusOr<std::shared_ptr<const ServerContext>> ServerContext::Create(const Options& options,
                                                                           absl::Status& skipped) {
  const bool required = options.client_auth == ClientAuth::kRequired;
  if (required && options.client_cas.empty()) {
    return absl::InvalidArgumentError("client certificates are required, and no CA is given");
  }
  const absl::StatusOr<Owned<X509_STORE>> store = NewStore(options.client_cas);
  if (!store.ok())
    return absl::InvalidArgumentError(absl::StrCat("client CAs: ", store.status().message()));

  std::shared_ptr<ServerContext> server(new ServerContext);
  if (required) server->required_cas_ = Fingerprint(options.client_cas);
  server->name_ = options.name;

  for (const KeyPair& pair : options.certificates) {
    absl::StatusOr<Owned<SSL_CTX>> loaded = LoadKeyPair(pair);
    if (!loaded.ok()) {
      skipped.Update(loaded.status());
      continue;
    }
    SSL_CTX* const context = loaded->get();
    if (options.tls13_only) SSL_CTX_set_min_proto_version(context, TLS1_3_VERSION);
    if (options.http) SSL_CTX_set_alpn_select_cb(context, SelectHttpVersion, nullptr);
    SSL_CTX_set_tlsext_servername_callback(context, AcknowledgeName);
    // A resumed session skips the client's certificate, and could be renewed long past its expiry.
    if (options.client_auth != ClientAuth::kNone) {
      SSL_CTX_set_options(context, SSL_OP_NO_TICKET);
    } else {
      UseSharedTicketKeys(context);
    }
    X509_STORE_up_ref(store->get());
    SSL_CTX_set_cert_store(context, store->get());
    if (required) {
      SSL_CTX_set_verify(context, SSL_VERIFY_PEER | SSL_VERIFY_FAIL_IF_NO_PEER_CERT, nullptr);
      SSL_CTX_set_cert_verify_callback(context, VerifyClient, nullptr);
    } else if (options.client_auth == ClientAuth::kOptional) {
      SSL_CTX_set_verify(context, SSL_VERIFY_PEER, AcceptAnyCertificate);
    }
    server->certificates_.push_back(
        {*std::move(loaded), DnsNames(context), KeyTypeOf(SSL_CTX_get0_privatekey(context))});
  }
  if (server->certificates_.empty()) {
    return skipped.ok() ? absl::InvalidArgumentError("there is no certificate") : skipped;
  }
  return server;
}

std::unique_ptr<Session> ServerContext::Accept(const ClientHello& hello) const {
  const auto best =
      std::ranges::max_element(certificates_, {}, [&](const Certificate& certificate) {
        return std::tuple((certificate.key_type & hello.key_types) != 0,
                          FitOf(certificate.names, hello.server_name),
                          certificate.key_type != kRsa);
      });
  SSL* const ssl = SSL_new(best->context.get());
  SSL_set_accept_state(ssl);
  // RFC 6066, section 3: a session does not resume under another name.
  const std::string scope = Fingerprint({name_, hello.server_name});
  SSL_set_session_id_context(ssl, reinterpret_cast<const uint8_t*>(scope.data()), scope.size());
  auto session = std::make_unique<Session>(ssl, nullptr);
  session->checked_against_ = required_cas_;
  return session;
}

bool ServerContext::Admits(Session& session) const {
  if (required_cas_.empty() || session.checked_against_ == required_cas_) return true;
  const Owned<X509> leaf(SSL_get_peer_certificate(session.ssl_));
  const Owned<X509_STORE_CTX> check(X509_STORE_CTX_new());
  const bool valid =
      leaf &&
      X509_STORE_CTX_init(check.get(), SSL_CTX_get_cert_store(certificates_[0].context.get()),
                          leaf.get(), SSL_get_peer_cert_chain(session.ssl_)) == 1 &&
      X509_STORE_CTX_set_default(check.get(), "ssl_client") == 1 && VerifyChain(check.get());
  ERR_clear_error();
  if (valid) session.checked_against_ = required_cas_;
  return valid;
}

absl::StatusOr<CertificateInfo> ValidateKeyPair(std::string_view chain_pem,
                                                std::string_view key_pem) {
  const absl::StatusOr<Owned<SSL_CTX>> context = LoadKeyPair({chain_pem, key_pem});
  if (!context.ok()) return context.status();
  const Owned<ASN1_TIME> epoch(ASN1_TIME_set(nullptr, 0));
  int days = 0;
  int seconds = 0;
  ASN1_TIME_diff(&days, &seconds, epoch.get(),
                 X509_get0_notAfter(SSL_CTX_get0_certificate(context->get())));
  return CertificateInfo{DnsNames(context->get()), (int64_t{days} * 24 * 60 * 60) + seconds};
}

absl::Status ValidateCaBundle(std::string_view pem) { return NewStore({pem}).status(); }

std::string LibraryName() { return OpenSSL_version(OPENSSL_VERSION); }

}  // namespace cuttle::tls
