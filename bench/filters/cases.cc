#include "bench/filters/cases.h"

#include <crypt.h>
#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <openssl/pem.h>
#include <openssl/sha.h>
#include <openssl/x509.h>

#include <memory>

#include "absl/log/check.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/substitute.h"

namespace cuttle::bench {
namespace {

constexpr std::string_view kSecret = "0123456789abcdef0123456789abcdef";

const uint8_t* Bytes(std::string_view text) {
  return reinterpret_cast<const uint8_t*>(text.data());
}

// Without a key it is signed with kSecret.
std::string Bearer(std::string_view algorithm, EVP_PKEY* key) {
  const std::string text =
      absl::StrCat(absl::WebSafeBase64Escape(absl::Substitute(R"({"alg":"$0"})", algorithm)), ".",
                   absl::WebSafeBase64Escape(
                       R"({"sub":"alice","exp":4000000000,"roles":["clerk"],"scope":"read"})"));
  std::string signature(512, '\0');
  auto* const out = reinterpret_cast<uint8_t*>(signature.data());
  size_t size = signature.size();
  if (key == nullptr) {
    CHECK(
        HMAC(EVP_sha256(), kSecret.data(), kSecret.size(), Bytes(text), text.size(), out, nullptr));
    size = SHA256_DIGEST_LENGTH;
  } else {
    bssl::ScopedEVP_MD_CTX context;
    CHECK(EVP_DigestSignInit(context.get(), nullptr, EVP_sha256(), nullptr, key) &&
          EVP_DigestSign(context.get(), out, &size, Bytes(text), text.size()));
  }
  return absl::StrCat("Bearer ", text, ".", absl::WebSafeBase64Escape(signature.substr(0, size)));
}

std::string SelfSigned(EVP_PKEY* key) {
  const bssl::UniquePtr<X509> certificate(X509_new());
  X509_NAME* const name = X509_get_subject_name(certificate.get());
  X509_NAME_add_entry_by_txt(name, "CN", MBSTRING_ASC, Bytes("alice"), -1, -1, 0);
  X509_set_issuer_name(certificate.get(), name);
  X509_gmtime_adj(X509_getm_notBefore(certificate.get()), -60);
  X509_gmtime_adj(X509_getm_notAfter(certificate.get()), 3600);
  X509_set_pubkey(certificate.get(), key);
  CHECK_GT(X509_sign(certificate.get(), key, EVP_sha256()), 0);
  const bssl::UniquePtr<BIO> pem(BIO_new(BIO_s_mem()));
  PEM_write_bio_X509(pem.get(), certificate.get());
  std::string text(BIO_pending(pem.get()), '\0');
  BIO_read(pem.get(), text.data(), static_cast<int>(text.size()));
  return text;
}

}  // namespace

std::vector<Case> MakeCases(const std::string& service) {
  const bssl::UniquePtr<EVP_PKEY> rsa(EVP_RSA_gen(2048));
  const std::string certificate = SelfSigned(rsa.get());
  const std::string secret(kSecret);
  const std::map<std::string, std::string> hs256 = {{"authorization", Bearer("HS256", nullptr)}};
  const std::map<std::string, std::string> rs256 = {{"authorization", Bearer("RS256", rsa.get())}};
  const auto with_certificate = [&](std::string_view config) {
    return absl::Substitute(config, absl::CEscape(certificate));
  };
  const auto with_service = [&](std::string_view config) {
    return absl::Substitute(config, service);
  };
  const std::string htpasswd =
      absl::StrCat("alice:", crypt("open", "$2b$05$abcdefghijklmnopqrstuu"));

  return {
      {"none"},
      {"empty", "empty"},
      {"request_id", "request_id"},
      {"security_headers", "security_headers"},
      {"ip_rules", "ip_rules", R"({"allow": ["10.0.0.0/8"], "deny": ["10.0.0.13"]})"},
      {"body_limit", "body_limit", R"({"maxBytes": 1000})"},
      {"rate_limit", "rate_limit",
       R"({"requests": 1000000000, "window": "1s", "by": ["route", "clientAddress"]})"},
      {"error_pages", "error_pages", R"({"pages": [{"statuses": ["500-599"], "body": "Sorry"}]})"},
      {"relocate", "relocate",
       R"({"stripPrefix": "/shop", "redirects": true, "cookiePath": true})"},
      {"compression/gzip", "compression", "", {{"accept-encoding", "gzip"}}},
      {"compression/br", "compression", "", {{"accept-encoding", "br"}}},
      {"compression/zstd", "compression", "", {{"accept-encoding", "zstd"}}},
      {"jwt/cached", "jwt", with_certificate(R"({"publicKey": "$0"})"), rs256},
      {"jwt/HS256", "jwt", R"({"secretCredential": "secret", "cache": {"ttl": "0s"}})", hs256,
       secret},
      {"jwt/RS256", "jwt", with_certificate(R"({"publicKey": "$0", "cache": {"ttl": "0s"}})"),
       rs256},
      {"api_key",
       "api_key",
       R"({"keys": [{"name": "a", "keyCredential": "secret"}]})",
       {{"x-api-key", secret}},
       secret},
      {"basic_auth/cached",
       "basic_auth",
       R"({"htpasswdCredential": "secret"})",
       {{"authorization", "Basic " + absl::Base64Escape("alice:open")}},
       htpasswd},
      {"mtls/cached", "mtls", with_certificate(R"({"caCertificates": "$0"})"), {}, "", certificate},
      {"introspection/cached", "introspection", with_service(R"({"url": "$0"})"), hs256},
      {"forward_auth/call", "forward_auth", with_service(R"({"url": "$0"})"), hs256},
      {"authorization/rules", "authorization",
       R"({"allowAnonymous": true, "rules": [{"methods": ["GET"], "paths": ["/orders/*"]}]})"},
      {"authorization/opa_cached", "authorization",
       with_service(R"({"allowAnonymous": true, "opa": {"url": "$0", "timeout": "5s"}})")},
      {"convention", "convention",
       R"({"baseDomain": "corp.test", "layout": ["service", "namespace"], "backendStrategy": "EndpointSlice"})"},
      {"rhai/request", "rhai",
       R"({"mode": "request", "script": "headers[\"x-method\"] = method;"})"},
  };
}

}  // namespace cuttle::bench
