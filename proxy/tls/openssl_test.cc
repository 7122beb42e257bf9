#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/ssl.h>

#include <memory>
#include <string>

#include "gtest/gtest.h"
#include "proxy/tls/context.h"
#include "proxy/tls/validate.h"

// What only OpenSSL does: it renegotiates, knows other curves, and reads a stale error queue.
namespace cuttle::tls {
namespace {

std::string TakeAll(BIO* bio) {
  std::string bytes(BIO_ctrl_pending(bio), '\0');
  BIO_read(bio, bytes.data(), static_cast<int>(bytes.size()));
  return bytes;
}

// A certificate and its key, in one text.
std::string SelfSigned(const char* curve = "P-256") {
  const std::unique_ptr<EVP_PKEY, decltype(&EVP_PKEY_free)> key(EVP_EC_gen(curve), EVP_PKEY_free);
  const std::unique_ptr<X509, decltype(&X509_free)> certificate(X509_new(), X509_free);
  X509_gmtime_adj(X509_getm_notBefore(certificate.get()), 0);
  X509_gmtime_adj(X509_getm_notAfter(certificate.get()), 3600);
  X509_set_pubkey(certificate.get(), key.get());
  X509_sign(certificate.get(), key.get(), EVP_sha256());
  const std::unique_ptr<BIO, decltype(&BIO_free)> pem(BIO_new(BIO_s_mem()), BIO_free);
  PEM_write_bio_X509(pem.get(), certificate.get());
  PEM_write_bio_PrivateKey(pem.get(), key.get(), nullptr, nullptr, 0, nullptr, nullptr);
  return TakeAll(pem.get());
}

TEST(Validate, GoesByTheCurveAndNotByItsSize) {
  for (const char* curve : {"P-256", "P-384", "P-521"}) {
    const std::string pem = SelfSigned(curve);
    EXPECT_TRUE(ValidateKeyPair(pem, pem).ok()) << curve;
  }
  for (const char* curve : {"secp256k1", "brainpoolP384r1"}) {
    const std::string pem = SelfSigned(curve);
    EXPECT_TRUE(ValidateKeyPair(pem, pem).status().message().starts_with("the key is not"))
        << curve;
  }
}

TEST(Validate, IgnoresTextOfAnyEncodingBesideTheBlocks) {
  const std::string pem = "friendlyName: Caf\xE9\n" + SelfSigned() + "\x1A";
  EXPECT_EQ(ValidateKeyPair(pem, pem).status(), absl::OkStatus());
}

TEST(Session, IsNotFailedByErrorsThatOthersLeftOnItsThread) {
  const std::string pem = SelfSigned();
  absl::Status skipped;
  const auto server =
      ServerContext::Create({.certificates = {{pem, pem}}}, skipped).value()->Accept({});
  const auto client = ClientContext::Create({.insecure = true}).value()->Connect("");
  io::Buffer plain;
  io::Buffer to_server;
  io::Buffer to_client;
  for (int i = 0; i < 2; ++i) {
    client->Decrypt(to_client.view(), plain, to_server);
    to_client.Clear();
    server->Decrypt(to_server.view(), plain, to_client);
    to_server.Clear();
  }
  ASSERT_TRUE(client->Encrypt("hello", to_server));
  ERR_raise(ERR_LIB_USER, 1);
  EXPECT_EQ(server->Decrypt(to_server.view().substr(0, 3), plain, to_client),
            io::Cipher::State::kEstablished);
  server->Decrypt(to_server.view().substr(3), plain, to_client);
  EXPECT_EQ(plain.view(), "hello");
}

TEST(Session, FailsAtTheFirstAttemptToRenegotiate) {
  const std::string pem = SelfSigned();
  absl::Status skipped;
  const auto server = ServerContext::Create({.certificates = {{pem, pem}}}, skipped).value();
  const std::unique_ptr<Session> session = server->Accept({});

  const std::unique_ptr<SSL_CTX, decltype(&SSL_CTX_free)> context(SSL_CTX_new(TLS_method()),
                                                                  SSL_CTX_free);
  SSL_CTX_set_max_proto_version(context.get(), TLS1_2_VERSION);
  const std::unique_ptr<SSL, decltype(&SSL_free)> client(SSL_new(context.get()), SSL_free);
  SSL_set_bio(client.get(), BIO_new(BIO_s_mem()), BIO_new(BIO_s_mem()));
  SSL_set_connect_state(client.get());
  const auto round_trip = [&] {
    SSL_do_handshake(client.get());
    io::Buffer plain;
    io::Buffer wire;
    const io::Cipher::State state =
        session->Decrypt(TakeAll(SSL_get_wbio(client.get())), plain, wire);
    BIO_write(SSL_get_rbio(client.get()), wire.view().data(), static_cast<int>(wire.size()));
    return state;
  };
  ASSERT_EQ(round_trip(), io::Cipher::State::kHandshaking);
  ASSERT_EQ(round_trip(), io::Cipher::State::kEstablished);
  ASSERT_EQ(SSL_do_handshake(client.get()), 1);
  ASSERT_EQ(SSL_renegotiate(client.get()), 1);
  EXPECT_EQ(round_trip(), io::Cipher::State::kFailed);
}

}  // namespace
}  // namespace cuttle::tls
