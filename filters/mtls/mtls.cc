// Authenticates by the client's certificate.

#include <string>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "filters/auth/cache.h"
#include "filters/auth/gate.h"
#include "filters/auth/verifier.h"
#include "filters/common/entries.h"

namespace cuttle::filters::mtls {
namespace {

using auth::Certificate;

bool Matches(std::string_view pattern, std::string_view name) {
  if (pattern == "*" || pattern == name) return true;
  if (pattern.ends_with("/*")) return name.starts_with(absl::StripSuffix(pattern, "*"));
  // The end of a URI is a path, which says nothing of whose it is.
  if (absl::StrContains(name, '/')) return false;
  absl::ConsumePrefix(&pattern, "*");
  absl::ConsumePrefix(&pattern, ".");
  return name.ends_with(absl::StrCat(".", pattern));
}

bool IsPattern(std::string_view text) {
  if (text == "*") return true;
  if (!absl::ConsumePrefix(&text, "*.")) absl::ConsumeSuffix(&text, "/*");
  return !text.empty() && !absl::StrContains(text, '*');
}

class Mtls : public Configured<Mtls> {
 public:
  Mtls(sdk::Config config, const ConfigReader& in)
      : gate_(config, in, "mtls", ""),
        cache_(in),
        naming_(in.Enum<Naming>("identity", {{"commonName", Naming::kCommonName},
                                             {"uriName", Naming::kUri},
                                             {"dnsName", Naming::kDns},
                                             {"none", Naming::kNone}})),
        trust_(auth::ReadTrust(in)) {
    const ConfigReader roles = in.Object("roles");
    for (const std::string& pattern : roles.Keys()) {
      if (!IsPattern(pattern)) roles.Fail(pattern, "may have '*' only alone, in '*.' or in '/*'");
      roles_.emplace_back(pattern, roles.Strings(pattern));
    }
  }

  sdk::Verdict OnRequestHead(sdk::Exchange x, bool) const {
    if (gate_.Exempts(x)) return sdk::kContinue;
    const std::string_view pem = x.Get(CUTTLE_CLIENT_CERTIFICATES);
    if (pem.empty()) return gate_.Absent(x);
    const auth::Digest digest = auth::DigestOf({pem});
    if (const auto known = cache_.Find(digest)) return gate_.Admit(x, **known);

    if (x.ShouldYield()) return sdk::kPause;
    const absl::StatusOr<Certificate> certificate = auth::Verify(trust_, pem);
    const absl::StatusOr<auth::IdentityPtr> identity =
        certificate.ok() ? Identify(*certificate) : certificate.status();
    if (!identity.ok()) {
      return gate_.Refuse(
          x, absl::StrCat("Invalid client certificate: ", identity.status().message()));
    }
    cache_.Insert(digest, *identity, (*identity)->bytes(), certificate->lifetime);
    return gate_.Admit(x, **identity);
  }

  sdk::Verdict OnResume(sdk::Exchange x) const { return OnRequestHead(x, /*end=*/false); }
  sdk::Verdict OnRequestTrailers(sdk::Exchange x) const { return gate_.CleanTrailers(x); }

 private:
  enum class Naming { kCommonName, kUri, kDns, kNone };

  [[nodiscard]] std::string NameOf(const Certificate& certificate) const {
    if (naming_ == Naming::kNone) return "verified";
    if (naming_ == Naming::kCommonName) return certificate.common_name;
    const auto& names = naming_ == Naming::kUri ? certificate.uri_names : certificate.dns_names;
    return names.empty() ? "" : names.front();
  }

  absl::StatusOr<auth::IdentityPtr> Identify(const Certificate& certificate) const {
    const std::string name = NameOf(certificate);
    if (name.empty())
      return absl::UnauthenticatedError("it lacks the name that identifies clients");
    Principal principal{.id = absl::StrCat("mtls:", name), .name = name};
    for (const auto& [pattern, roles] : roles_) {
      if (naming_ == Naming::kNone || !Matches(pattern, name)) continue;
      for (const std::string& role : roles) {
        if (!absl::c_linear_search(principal.roles, role)) principal.roles.push_back(role);
      }
    }
    return gate_.Identify(std::move(principal),
                          json::Map({{"subject", json::String(certificate.subject)},
                                     {"issuer", json::String(certificate.issuer)},
                                     {"commonName", json::String(certificate.common_name)},
                                     {"dnsNames", json::StringList(certificate.dns_names)},
                                     {"uriNames", json::StringList(certificate.uri_names)},
                                     {"fingerprint", json::String(certificate.fingerprint)}}));
  }

  auth::Gate gate_;
  auth::Cache<auth::IdentityPtr> cache_;
  Naming naming_;
  crypto::Trust trust_;
  std::vector<std::pair<std::string, std::vector<std::string>>> roles_;
};

}  // namespace

const cuttle_filter* Entry(const cuttle_host* host) { return sdk::Describe<Mtls>(host); }

}  // namespace cuttle::filters::mtls
