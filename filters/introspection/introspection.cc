#include "filters/introspection/introspection.h"

#include <memory>
#include <optional>
#include <string>

#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "filters/auth/bearer.h"
#include "filters/auth/cache.h"
#include "filters/auth/gate.h"
#include "filters/auth/service.h"
#include "filters/common/http_text.h"
#include "filters/introspection/tenants.h"

namespace cuttle::filters::introspection {
namespace {

constexpr std::string_view kPlaceholder = "{namespace}";
// The endpoint has judged the token by its own clock, which may differ from ours.
constexpr std::chrono::seconds kLeeway(60);

// RFC 7662 has an endpoint call these active too, but they are for the provider alone. It defines
// no mark for them: these are the ones in use.
bool IsRefreshToken(const Json& claims) {
  const std::string_view keycloak_type = claims["typ"].text();
  return claims["token_type"].text() == "refresh_token" ||
         claims["token_use"].text() == "refresh_token" || keycloak_type == "Refresh" ||
         keycloak_type == "Offline";
}

class Introspection {
 public:
  static std::unique_ptr<Introspection> Create(sdk::Config config, std::string_view json) {
    const ConfigReader in(config, json);
    auto filter = std::make_unique<Introspection>(config, in);
    return in.Finish() ? std::move(filter) : nullptr;
  }

  Introspection(sdk::Config config, const ConfigReader& in)
      : gate_(config, in, "introspection", ""),
        bearer_(in, ""),
        cache_(in),
        health_(config, "the introspection endpoint"),
        errors_(auth::ErrorCounter(config)),
        timeout_(auth::ReadTimeout(in)) {
    in.Require("url");
    if (in.Has("tenant")) {
      tenants_.emplace(in.Object("tenant"));
      url_ = in.String("url");
      if (!absl::StrContains(url_, kPlaceholder) || !IsUrl(UrlFor("tenant"))) {
        in.Fail("url", "must be a URL with {namespace} in it");
      }
    } else {
      url_ = in.Url("url");
      if (absl::StrContains(url_, kPlaceholder)) in.Require("tenant");
    }

    const std::string client = in.String("clientId");
    const std::string secret = in.TextCredential("clientSecretCredential");
    if (!secret.empty()) in.Require("clientId");
    if (absl::StrContains(client, ':')) in.Fail("clientId", "must have ':' written as %3A");
    if (!client.empty()) {
      authorization_ =
          absl::StrCat("Basic ", absl::Base64Escape(absl::StrCat(client, ":", secret)));
    }
  }

  struct State {
    auth::Digest digest;
  };

  sdk::Verdict OnRequestHead(sdk::Exchange x, bool) const {
    if (gate_.Exempts(x)) return sdk::kContinue;
    std::string storage;
    const std::string_view token = bearer_.Token(x, storage);
    if (token.empty()) return gate_.Absent(x);
    if (token.size() > auth::Bearer::kMaxTokenBytes) {
      return gate_.Refuse(x, "Invalid token: it is too long");
    }
    std::string_view tenant;
    if (tenants_.has_value()) {
      tenant = tenants_->NamespaceOf(x.Get(CUTTLE_HOST));
      if (tenant.empty()) return gate_.Refuse(x, "The host names no tenant");
    }
    const auth::Digest digest = auth::DigestOf({tenant, token});
    if (const auto known = cache_.Find(digest)) return gate_.Admit(x, **known);

    x.state<State>().digest = digest;
    const std::string url = UrlFor(tenant);
    const std::string form =
        absl::StrCat("token=", PercentEncode(token), "&token_type_hint=access_token");
    sdk::Call call{.method = "POST",
                   .url = url,
                   .headers = {{"content-type", "application/x-www-form-urlencoded"},
                               {"accept", "application/json"}},
                   .body = form,
                   .timeout = timeout_};
    if (!authorization_.empty()) call.headers.push_back({"authorization", authorization_});
    return x.Start(call) ? sdk::kPause : sdk::kFail;
  }

  sdk::Verdict OnCallDone(sdk::Exchange x, uint64_t, const sdk::CallResult& result) const {
    const absl::StatusOr<Json> claims = auth::JsonAnswer(result);
    if (!claims.ok()) {
      Failed(x, claims.status().message());
      return gate_.ServiceFailed(x);
    }
    health_.Worked();
    if ((*claims)["active"].boolean() != true) return gate_.Absent(x);
    const absl::StatusOr<auth::IdentityPtr> identity = Identify(*claims, x.state<State>().digest);
    if (identity.ok()) return gate_.Admit(x, **identity);
    return gate_.Refuse(x, absl::StrCat("Invalid token: ", identity.status().message()));
  }

  sdk::Verdict OnRequestTrailers(sdk::Exchange x) const { return gate_.CleanTrailers(x); }

 private:
  [[nodiscard]] std::string UrlFor(std::string_view tenant) const {
    return absl::StrReplaceAll(url_, {{kPlaceholder, tenant}});
  }

  void Failed(sdk::Exchange x, std::string_view cause) const {
    if (!tenants_.has_value()) return health_.Failed(cause);
    // Any client can name a tenant that does not exist, and must not be able to change the status.
    errors_.Add();
    sdk::Log(CUTTLE_LOG_DEBUG,
             absl::StrCat("introspection for ", x.Get(CUTTLE_HOST), " failed: ", cause));
  }

  // Checks the claims of an active token, and caches a success.
  absl::StatusOr<auth::IdentityPtr> Identify(const Json& claims, const auth::Digest& digest) const {
    if (IsRefreshToken(claims)) return absl::UnauthenticatedError("it is a refresh token");
    const auto lifetime = auth::Lifetime(claims, kLeeway);
    if (!lifetime.ok()) return lifetime.status();
    absl::StatusOr<Principal> principal = bearer_.PrincipalOf(claims);
    if (!principal.ok()) return principal.status();
    if (principal->id.empty()) principal->id = claims["username"].text();
    if (principal->id.empty()) principal->id = claims["client_id"].text();

    absl::StatusOr<auth::IdentityPtr> identity = gate_.Identify(*std::move(principal), claims);
    if (identity.ok()) cache_.Insert(digest, *identity, (*identity)->bytes(), *lifetime - kLeeway);
    return identity;
  }

  auth::Gate gate_;
  auth::Bearer bearer_;
  auth::Cache<auth::IdentityPtr> cache_;
  auth::ServiceHealth health_;
  sdk::Metric errors_;
  std::chrono::milliseconds timeout_;
  std::optional<Tenants> tenants_;
  std::string url_;
  std::string authorization_;
};

}  // namespace

const cuttle_filter* Entry(const cuttle_host* host) { return sdk::Describe<Introspection>(host); }

}  // namespace cuttle::filters::introspection
