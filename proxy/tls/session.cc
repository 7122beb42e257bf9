#include "proxy/tls/session.h"

#include <utility>

#include "absl/log/log.h"
#include "proxy/tls/library.h"

namespace cuttle::tls {
namespace {

constexpr int kRecordSize = 16 << 10;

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
      static_cast<Session*>(BIO_get_data(bio))->wire_->Append({data, static_cast<size_t>(size)});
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

Session::Session(SSL* ssl) : ConnectionInfo(ssl) {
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
    context_.reset();
  }
  // Each read takes a whole record, so nothing is left inside the library.
  while (!received_.empty()) {
    const int size = SSL_read(ssl_, plain.Reserve(kRecordSize), kRecordSize);
    plain.Commit(std::max(size, 0));
    if (size <= 0) return Failure(size);
  }
  return State::kEstablished;
}

io::Cipher::State Session::Failure(int result) {
  const int error = SSL_get_error(ssl_, result);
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

}  // namespace cuttle::tls
