#include <openssl/err.h>
#include <openssl/pem.h>

#include <memory>
#include <string>

#include "gtest/gtest.h"
#include "proxy/tls/context.h"
#include "proxy/tls/validate.h"

namespace cuttle::tls {
namespace {

std::string TakeAll(BIO* bio) {
  std::string bytes(BIO_ctrl_pending(bio), '\0');
  BIO_read(bio, bytes.data(), static_cast<int>(bytes.size()));
  return bytes;
}

// A certificate and its key, in one text.
std::string SelfSigned() {
  const bssl::UniquePtr<EVP_PKEY> key(EVP_PKEY_generate_from_alg(EVP_pkey_ec_p256()));
  const bssl::UniquePtr<X509> certificate(X509_new());
  X509_gmtime_adj(X509_getm_notBefore(certificate.get()), 0);
  X509_gmtime_adj(X509_getm_notAfter(certificate.get()), 3600);
  X509_set_pubkey(certificate.get(), key.get());
  X509_sign(certificate.get(), key.get(), EVP_sha256());
  const bssl::UniquePtr<BIO> pem(BIO_new(BIO_s_mem()));
  PEM_write_bio_X509(pem.get(), certificate.get());
  PEM_write_bio_PrivateKey(pem.get(), key.get(), nullptr, nullptr, 0, nullptr, nullptr);
  return TakeAll(pem.get());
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
  OPENSSL_PUT_ERROR(USER, 1);
  EXPECT_EQ(server->Decrypt(to_server.view().substr(0, 3), plain, to_client),
            io::Cipher::State::kEstablished);
  server->Decrypt(to_server.view().substr(3), plain, to_client);
  EXPECT_EQ(plain.view(), "hello");
}

}  // namespace
}  // namespace cuttle::tls
