#include "proxy/tls/session.h"

#include <utility>

#include "absl/log/log.h"
#include "proxy/tls/library.h"

namespace cuttle::tls {
namespace {

constexpr int kRecordSize = 16 << 10;

bool IsIssuingTickets([[maybe_unused]] const SSL* ssl) {
#ifdef OPENSSL_IS_BORINGSSL  // Which holds them back by itself.
  return false;
#else
  return SSL_version(ssl) == TLS1_3_VERSION && SSL_get_state(ssl) == TLS_ST_SW_SESSION_TICKET;
#endif
}

const char* ServerName(const SSL* ssl) {
  const char* const name = SSL_get_servername(ssl, TLSEXT_NAMETYPE_host_name);
  return name == nullptr ? "(unnamed)" : name;
}

}  // namespace

BIO* Session::NewBio(Session* session) {
  static const BIO_METHOD* const method = [] {
    BIO_METHOD* const memory = BIO_meth_new(BIO_get_new_index() | BIO_TYPE_SOURCE_SINK, "cuttle");
    BIO_meth_set_read(memory, [](BIO* bio, char* out, int room) {
      std::string_view& received = static_cast<Session*>(BIO_get_data(bio))->received_;
      BIO_clear_retry_flags(bio);
      if (received.empty()) {
        BIO_set_retry_read(bio);
        return -1;
      }
      const size_t size = received.copy(out, room);
      received.remove_prefix(size);
      return static_cast<int>(size);
    });
    BIO_meth_set_write(memory, [](BIO* bio, const char* data, int size) {
      Session& self = *static_cast<Session*>(BIO_get_data(bio));
      if (self.protested_) return size;
      // Tickets can wait, and share a packet with the first answer.
      if (!self.established_ && IsIssuingTickets(self.ssl_)) {
        self.tickets_.Append({data, static_cast<size_t>(size)});
        return size;
      }
      self.wire_->Append(self.tickets_.view());
      self.tickets_.Clear();
      self.wire_->Append({data, static_cast<size_t>(size)});
      // In TLS 1.2 all that a read can write is an alert. OpenSSL would turn down one renegotiation
      // after another, for a peer that need not read the refusals.
      if (self.reading_ && SSL_version(self.ssl_) < TLS1_3_VERSION) {
        self.protested_ = true;
        self.received_ = {};
      }
      return size;
    });
    BIO_meth_set_ctrl(memory, [](BIO*, int command, long, void*) -> long {
      return command == BIO_CTRL_FLUSH ? 1 : 0;
    });
    return memory;
  }();
  BIO* const bio = BIO_new(method);
  BIO_set_data(bio, session);
  BIO_set_init(bio, 1);
  return bio;
}

Session::Session(SSL* ssl, std::shared_ptr<const void> context)
    : ssl_(ssl), context_(std::move(context)) {
  BIO* const bio = NewBio(this);
  SSL_set_bio(ssl_, bio, bio);
}

Session::~Session() { SSL_free(ssl_); }

io::Cipher::State Session::Decrypt(std::string_view received, io::Buffer& plain, io::Buffer& wire) {
  received_ = received;
  wire_ = &wire;
  // SSL_get_error would blame this session for what a filter left in the thread's queue.
  if (ERR_peek_error() != 0) ERR_clear_error();
  if (!established_) {
    if (const int result = SSL_do_handshake(ssl_); result != 1) return Failure(result);
    if (needs_http2_ && protocol() != "h2") {
      LOG_EVERY_N_SEC(WARNING, 10) << "backend " << ServerName(ssl_)
                                   << " did not agree to HTTP/2 by ALPN. Enable h2 there, or "
                                      "configure it as an HTTP/1.1 backend";
      return State::kFailed;
    }
    established_ = true;
  }
  // Each read takes a whole record, so nothing is left inside the library.
  while (!received_.empty()) {
    reading_ = true;
    const int size = SSL_read(ssl_, plain.Reserve(kRecordSize), kRecordSize);
    reading_ = false;
    plain.Commit(std::max(size, 0));
    if (size <= 0) return Failure(size);
  }
  return State::kEstablished;
}

io::Cipher::State Session::Failure(int result) {
  const int error = protested_ ? SSL_ERROR_SSL : SSL_get_error(ssl_, result);
  if (error == SSL_ERROR_WANT_READ) return established_ ? State::kEstablished : State::kHandshaking;
  if (error == SSL_ERROR_ZERO_RETURN && established_) return State::kEnded;
  const absl::Status status = LibraryError("TLS failed");
  if (SSL_is_server(ssl_) != 0) {
    VLOG(1) << "with a client, " << status.message();
  } else {
    const long verdict = SSL_get_verify_result(ssl_);
    LOG_EVERY_N_SEC(WARNING, 10) << "with backend " << ServerName(ssl_) << ", " << status.message()
                                 << "; its certificate: " << X509_verify_cert_error_string(verdict);
  }
  return State::kFailed;
}

// Once OpenSSL has some records of a late handshake message, such as a long ticket, it writes
// nothing until it has the rest.
bool Session::stalled() const { return SSL_in_init(ssl_) != 0 && SSL_want_read(ssl_); }

bool Session::Encrypt(std::string_view plain, io::Buffer& wire) {
  wire_ = &wire;
  if (plain.empty() || SSL_write(ssl_, plain.data(), static_cast<int>(plain.size())) > 0)
    return true;
  ERR_clear_error();
  ended_ = true;  // SSL_shutdown must not follow a fatal error.
  return false;
}

void Session::End(io::Buffer& wire) {
  if (std::exchange(ended_, true)) return;
  wire_ = &wire;
  SSL_shutdown(ssl_);
  ERR_clear_error();
}

std::string_view Session::protocol() const {
  const uint8_t* name = nullptr;
  unsigned size = 0;
  SSL_get0_alpn_selected(ssl_, &name, &size);
  return {reinterpret_cast<const char*>(name), size};
}

bool Session::resumed() const { return SSL_session_reused(ssl_) != 0; }

const std::string& Session::ClientCertificates() {
  if (!client_certificates_.empty()) return client_certificates_;
  const Owned<X509> leaf(SSL_get_peer_certificate(ssl_));
  if (!leaf) return client_certificates_;
  const Owned<BIO> pem(BIO_new(BIO_s_mem()));
  PEM_write_bio_X509(pem.get(), leaf.get());
  // On a server this leaves the leaf out.
  if (auto* const others = SSL_get_peer_cert_chain(ssl_)) {
    for (int i = 0; std::cmp_less(i, sk_X509_num(others)); ++i) {
      PEM_write_bio_X509(pem.get(), sk_X509_value(others, i));
    }
  }
  client_certificates_.resize(BIO_pending(pem.get()));
  BIO_read(pem.get(), client_certificates_.data(), static_cast<int>(client_certificates_.size()));
  return client_certificates_;
}

}  // namespace cuttle::tls
