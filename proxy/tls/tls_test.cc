#include <cstdlib>
#include <string>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "proxy/tls/client_hello.h"
#include "proxy/tls/context.h"
#include "proxy/tls/validate.h"

// Handshakes are tested against other TLS stacks, in tests/integration/tls.
namespace cuttle::tls {
namespace {

using namespace std::string_literals;
using Result = ClientHello::Result;

std::string Prefixed(int length_size, const std::string& bytes) {
  std::string field;
  while (length_size-- > 0) field += static_cast<char>(bytes.size() >> (8 * length_size));
  return field + bytes;
}

std::string ServerName(const std::string& name) {
  return "\0\0"s + Prefixed(2, Prefixed(2, "\0"s + Prefixed(2, name)));
}

std::string Hello(const std::string& extensions, size_t record_size = 1000) {
  const std::string schemes = "\0\x0d"s + Prefixed(2, Prefixed(2, "\x08\x04\x04\x03"));
  const std::string message =
      "\x01" +
      Prefixed(3, "\x03\x03" + std::string(32, 'r') + Prefixed(1, "") + Prefixed(2, "\x13\x01") +
                      Prefixed(1, "\0"s) + Prefixed(2, schemes + extensions));
  std::string records;
  for (size_t at = 0; at < message.size(); at += record_size) {
    records += "\x16\x03\x01" + Prefixed(2, message.substr(at, record_size));
  }
  return records;
}

TEST(ClientHello, IsReadOnceAllOfItsRecordsHaveCome) {
  for (const size_t record_size : {1, 3, 50, 1000}) {
    const std::string bytes = Hello(ServerName("A.Test."), record_size);
    for (size_t size = 0; size < bytes.size(); ++size) {
      ASSERT_EQ(ParseClientHello(bytes.substr(0, size)).result, Result::kIncomplete) << size;
    }
    const ClientHello hello = ParseClientHello(bytes + "more");
    EXPECT_EQ(hello.result, Result::kComplete);
    EXPECT_EQ(hello.server_name, "a.test");
  }
}

TEST(ClientHello, RefusesAnythingButOnePlainName) {
  for (const std::string& extensions :
       {ServerName("a") + ServerName("b"), ServerName(""), ServerName("a\0b"s), "\0\0\xff\xff"s}) {
    EXPECT_EQ(ParseClientHello(Hello(extensions)).result, Result::kMalformed);
  }
  EXPECT_EQ(ParseClientHello("GET / HTTP/1.1\r\n").result, Result::kMalformed);
}

TEST(Validate, SaysWhatIsWrongWithoutQuotingIt) {
  EXPECT_EQ(ValidateKeyPair("hunter2", "hunter2").status().message(),
            "there is no PEM certificate");
  EXPECT_THAT(
      ValidateCaBundle("-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n").message(),
      testing::StartsWith("certificate 1 is malformed"));
  EXPECT_EQ(
      ValidateCaBundle("----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----\n").message(),
      "a certificate's BEGIN line is missing or damaged");
}

// The bundle is read once a process, so no other test here may use it.
TEST(ClientContext, TrustsNoOtherBundleInPlaceOfTheChosenOne) {
  setenv("SSL_CERT_FILE", "/no/such/bundle.pem", 1);  // NOLINT(concurrency-mt-unsafe)
  EXPECT_THAT(ClientContext::Create({.server_name = "a.test"}).status().message(),
              testing::HasSubstr("SSL_CERT_FILE"));
}

}  // namespace
}  // namespace cuttle::tls
