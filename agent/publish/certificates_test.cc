#include "agent/publish/certificates.h"

#include <filesystem>
#include <map>
#include <memory>
#include <string>

#include "absl/time/clock.h"
#include "common/file.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "openssl/pem.h"
#include "openssl/x509v3.h"

namespace cuttle::publish {
namespace {

namespace fs = std::filesystem;
using ::testing::HasSubstr;
using ::testing::SizeIs;
using Files = std::map<std::string, std::string>;

constexpr absl::Duration kDay = absl::Hours(24);

std::unique_ptr<X509, decltype(&X509_free)> ParseCertificate(const std::string& pem) {
  const std::unique_ptr<BIO, decltype(&BIO_free)> bio(BIO_new_mem_buf(pem.c_str(), -1), BIO_free);
  return {PEM_read_bio_X509(bio.get(), nullptr, nullptr, nullptr), X509_free};
}

class CertificatesTest : public testing::Test {
 protected:
  Files Renew(absl::Duration later = absl::ZeroDuration()) {
    EXPECT_EQ(RenewCertificates(directory_, start_ + later), absl::OkStatus());
    Files files;
    for (const fs::path& path : fs::directory_iterator(directory_)) {
      files[path.filename()] = *ReadFile(path);
    }
    return files;
  }

  std::string Refusal() { return std::string(RenewCertificates(directory_, start_).message()); }

  // Whether ca.crt, as it is now, vouches for the certificate.
  bool Trusts(const std::string& pem, int purpose, absl::Duration later = absl::ZeroDuration()) {
    const std::unique_ptr<X509_STORE, decltype(&X509_STORE_free)> store(X509_STORE_new(),
                                                                        X509_STORE_free);
    X509_STORE_load_locations(store.get(), (directory_ / "ca.crt").c_str(), nullptr);
    const auto certificate = ParseCertificate(pem);
    const std::unique_ptr<X509_STORE_CTX, decltype(&X509_STORE_CTX_free)> context(
        X509_STORE_CTX_new(), X509_STORE_CTX_free);
    X509_STORE_CTX_init(context.get(), store.get(), certificate.get(), nullptr);
    X509_STORE_CTX_set_purpose(context.get(), purpose);
    X509_STORE_CTX_set_time(context.get(), 0, absl::ToTimeT(start_ + later));
    return X509_verify_cert(context.get()) == 1;
  }

  // Signs NAME.crt again under a subject that is not Cuttle's.
  void MakeTheUsers(const std::string& name) {
    const fs::path path = directory_ / (name + ".crt");
    const auto certificate = ParseCertificate(*ReadFile(path));
    X509_NAME_ENTRY_free(X509_NAME_delete_entry(X509_get_subject_name(certificate.get()), 0));
    if (name == "ca") {
      X509_set_issuer_name(certificate.get(), X509_get_subject_name(certificate.get()));
    }
    BIO* file = BIO_new_file((directory_ / "ca.key").c_str(), "r");
    EVP_PKEY* key = PEM_read_bio_PrivateKey(file, nullptr, nullptr, nullptr);
    BIO_free(file);
    X509_sign(certificate.get(), key, EVP_sha256());
    EVP_PKEY_free(key);
    file = BIO_new_file(path.c_str(), "w");
    PEM_write_bio_X509(file, certificate.get());
    BIO_free(file);
  }

  const absl::Time start_ = absl::Now();
  const fs::path directory_ =
      fs::path(testing::TempDir()) / absl::StrCat(absl::ToUnixNanos(start_));
};

TEST_F(CertificatesTest, MakesAPairThatCannotSwapRoles) {
  Files files = Renew();
  EXPECT_THAT(files, SizeIs(6));
  EXPECT_TRUE(Trusts(files["agent.crt"], X509_PURPOSE_SSL_SERVER));
  EXPECT_TRUE(Trusts(files["proxy.crt"], X509_PURPOSE_SSL_CLIENT));
  EXPECT_FALSE(Trusts(files["proxy.crt"], X509_PURPOSE_SSL_SERVER));
  for (const char* key : {"ca.key", "agent.key", "proxy.key"}) {
    EXPECT_EQ(fs::status(directory_ / key).permissions() & fs::perms::others_all, fs::perms::none);
  }
}

TEST_F(CertificatesTest, ChangesNothingUntilRenewalIsDue) {
  Files first = Renew();
  EXPECT_EQ(Renew(200 * kDay), first);
  Files renewed = Renew(300 * kDay);
  EXPECT_EQ(renewed["ca.crt"], first["ca.crt"]);
  EXPECT_EQ(renewed["proxy.key"], first["proxy.key"]);
  EXPECT_FALSE(Trusts(first["proxy.crt"], X509_PURPOSE_SSL_CLIENT, 400 * kDay));
  EXPECT_TRUE(Trusts(renewed["proxy.crt"], X509_PURPOSE_SSL_CLIENT, 400 * kDay));
  EXPECT_TRUE(Trusts(renewed["agent.crt"], X509_PURPOSE_SSL_SERVER, 400 * kDay));
}

TEST_F(CertificatesTest, TrustsTheOldCaBesideTheNewOne) {
  Renew();
  Files before = Renew(2400 * kDay);
  Files after = Renew(2500 * kDay);
  EXPECT_NE(after["ca.key"], before["ca.key"]);
  EXPECT_NE(after["proxy.crt"], before["proxy.crt"]);
  EXPECT_TRUE(Trusts(before["proxy.crt"], X509_PURPOSE_SSL_CLIENT, 2500 * kDay));
  EXPECT_TRUE(Trusts(after["proxy.crt"], X509_PURPOSE_SSL_CLIENT, 2500 * kDay));
}

TEST_F(CertificatesTest, IssuesFromTheUsersCaAndLeavesTheirFilesAlone) {
  Renew();
  MakeTheUsers("ca");
  MakeTheUsers("proxy");
  fs::remove(directory_ / "agent.crt");
  Files before = Renew();
  Files after = Renew(3000 * kDay);
  for (const char* name : {"ca.crt", "ca.key", "proxy.crt", "proxy.key"}) {
    EXPECT_EQ(after[name], before[name]) << name;
  }
  EXPECT_TRUE(Trusts(after["agent.crt"], X509_PURPOSE_SSL_SERVER, 3000 * kDay));
}

TEST_F(CertificatesTest, SaysWhatIsWrongWithTheUsersFiles) {
  Files files = Renew();
  MakeTheUsers("ca");
  MakeTheUsers("proxy");
  fs::remove(directory_ / "ca.key");
  fs::remove(directory_ / "agent.crt");
  EXPECT_THAT(Refusal(), HasSubstr("agent.crt is missing"));

  fs::copy(directory_ / "proxy.crt", directory_ / "agent.crt");
  EXPECT_THAT(Refusal(), HasSubstr("lacks its key"));
  ASSERT_TRUE(ReplaceFile(directory_ / "agent.key", files["proxy.key"], 0600).ok());
  EXPECT_THAT(Refusal(), HasSubstr("lacks the DNS name cuttle-agent"));

  ASSERT_TRUE(ReplaceFile(directory_ / "ca.crt", "notes", 0600).ok());
  EXPECT_THAT(Refusal(), HasSubstr("ca.crt is not a PEM certificate"));
  EXPECT_EQ(*ReadFile(directory_ / "ca.crt"), "notes");
  fs::remove(directory_ / "ca.crt");
  EXPECT_THAT(Refusal(), HasSubstr("ca.crt is missing"));
}

}  // namespace
}  // namespace cuttle::publish
