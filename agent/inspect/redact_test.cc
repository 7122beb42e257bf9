#include "agent/inspect/redact.h"

#include "gmock/gmock.h"
#include "gtest/gtest.h"

namespace cuttle::inspect {
namespace {

using ::testing::HasSubstr;
using ::testing::Not;

std::string Shown(std::string_view id, std::string_view json) {
  v1::Resource resource;
  resource.mutable_filter()->set_id(id);
  resource.mutable_filter()->set_config(json);
  Redact(resource);
  return resource.filter().config();
}

TEST(RedactConfig, ShowsOnlyTheKeysOfALoadedFiltersConfig) {
  EXPECT_EQ(Shown("waf", R"({"licence": "4711", "pin": 4711, "users": {"4711": "ada"}, "x": []})"),
            R"({"licence":"[redacted]","pin":"[redacted]","users":"[redacted]","x":"[redacted]"})");
  EXPECT_EQ(Shown("waf", R"(["4711"])"), kRedacted);
  EXPECT_EQ(Shown("waf", "4711 is no JSON"), kRedacted);
}

TEST(RedactConfig, HidesWhatTheSchemaCallsSecretOrDoesNotKnow) {
  for (const auto& [id, json] : std::initializer_list<std::pair<const char*, const char*>>{
           {"introspection", R"({"client_secret": "4711"})"},
           {"rate_limit", R"({"store": {"password": 4711}})"},
           {"api_key", R"({"keys": [{"name": "ci", "value": "4711"}]})"},
           {"error_pages", R"({"pages": [{"headers": {"X-Debug": "4711"}}]})"},
           {"authorization", R"({"route": {"metadata": {"licence": "4711"}}})"},
           {"authorization", R"({"rules": [{"claims": {"api_key": ["4711"]}}]})"},
           {"jwt", R"({"jwks": {"keys": [{"k": "4711"}]}})"},
           {"jwt", R"({"publicKey": "4711"})"},
           {"rhai", R"({"script": "headers.x = 4711;"})"},
           {"rate_limit", R"({"store": {"address": "redis://ada:4711@store.test"}})"},
           {"forward_auth", R"({"url": "https://auth.test/?code=4711"})"},
       }) {
    EXPECT_THAT(Shown(id, json), Not(HasSubstr("4711")));
    EXPECT_THAT(Shown(id, json), HasSubstr(kRedacted));
  }
}

TEST(RedactConfig, LeavesTheRestOfABuiltInFiltersConfig) {
  const char* json = R"({"validator":{"url":"https://auth.test/a@b"},"cache":{"maxEntries":16},)"
                     R"("keys":[{"name":"ci","keyCredential":"shop/keys/ci"}]})";
  EXPECT_EQ(Shown("api_key", json), json);
}

}  // namespace
}  // namespace cuttle::inspect
