#include "agent/publish/x509.h"

#include <string>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "gtest/gtest.h"

namespace cuttle::publish::x509 {
namespace {

TEST(ReadCertificates, GivesAllOrNone) {
  const bssl::UniquePtr<EVP_PKEY> key = NewKey();
  Certificates root;
  root.push_back(Issue(kCa, key.get(), nullptr, key.get(), absl::Now()));
  const std::string good = ToPem(root);
  EXPECT_EQ(ReadCertificates("notes\n" + good + ToPem(key.get()) + good + "notes").size(), 2U);

  for (const std::string& damaged : {
           good.substr(0, 100),
           good.substr(1),
           good.substr(0, 60) + "!" + good.substr(61),
           std::string("-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n"),
           std::string("-----BEGIN CERTIFICATE-----\n-----END CERTIFICATE-----\n"),
       }) {
    EXPECT_TRUE(ReadCertificates(good + damaged).empty()) << damaged;
    EXPECT_TRUE(ReadCertificates(absl::StrCat(good, damaged, good)).empty()) << damaged;
  }
}

}  // namespace
}  // namespace cuttle::publish::x509
