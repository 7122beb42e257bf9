#include "agent/inspect/redact.h"

#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace cuttle::inspect {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

TEST(RedactConfig, HidesWhatLiesUnderASecretsKey) {
  for (const char* json : {
           R"({"client_secret": "4711"})",
           R"({"password": 4711})",
           R"({"apiKeys": {"alice": "4711"}})",
           R"({"tokens": [{"value": "4711"}]})",
           R"({"headers": [{"name": "Authorization", "value": "4711"}]})",
           R"({"jwks": {"keys": [{"k": "4711"}]}})",
           R"({"script": "headers.x = 4711;"})",
           R"({"store": {"url": "redis://ada:4711@store.test"}})",
           R"({"url": "https://auth.test/?code=4711"})",
       }) {
    EXPECT_THAT(RedactConfig(json), Not(HasSubstr("4711")));
    EXPECT_THAT(RedactConfig(json), HasSubstr(kRedacted));
  }
}

TEST(RedactConfig, LeavesTheRestAsItWasWritten) {
  const char* json = R"({"maxKeys": 16, "url": "https://auth.test/a@b",
                         "keys": [{"name": "ci", "keyCredential": "shop/keys/ci"}]})";
  EXPECT_EQ(RedactConfig(json), json);
}

}  // namespace
}  // namespace cuttle::inspect
