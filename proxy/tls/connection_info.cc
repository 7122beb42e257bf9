#include "proxy/tls/connection_info.h"

#include <openssl/pem.h>
#include <openssl/ssl.h>

namespace cuttle::tls {

std::string_view ConnectionInfo::protocol() const {
  const uint8_t* name = nullptr;
  unsigned size = 0;
  SSL_get0_alpn_selected(ssl_, &name, &size);
  return {reinterpret_cast<const char*>(name), size};
}

bool ConnectionInfo::resumed() const { return SSL_session_reused(ssl_) != 0; }

const std::string& ConnectionInfo::ClientCertificates() {
  if (!client_certificates_.empty()) return client_certificates_;
  const bssl::UniquePtr<X509> leaf(SSL_get_peer_certificate(ssl_));
  if (!leaf) return client_certificates_;
  const bssl::UniquePtr<BIO> pem(BIO_new(BIO_s_mem()));
  PEM_write_bio_X509(pem.get(), leaf.get());
  // On a server this leaves the leaf out.
  for (X509* const other : SSL_get_peer_cert_chain(ssl_)) PEM_write_bio_X509(pem.get(), other);
  client_certificates_.resize(BIO_pending(pem.get()));
  BIO_read(pem.get(), client_certificates_.data(), static_cast<int>(client_certificates_.size()));
  return client_certificates_;
}

}  // namespace cuttle::tls
