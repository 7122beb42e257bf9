// Authenticates by asking an RFC 7662 endpoint about a token.

#include <optional>
#include <string>

#include "absl/status/status_macros.h"
#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "common/url.h"
#include "filters/auth/bearer.h"
#include "filters/auth/cache.h"
#include "filters/auth/gate.h"
#include "filters/auth/service.h"
#include "filters/common/entries.h"
#include "filters/common/http_text.h"
#include "filters/introspection/tenants.h"

namespace cuttle::filters::introspection {
namespace {

constexpr std::string_view kPlaceholder = "{namespace}";
constexpr std::string_view kInvalid = "Invalid token: ";
// The endpoint has judged the token by its own clock, which may differ from ours.
constexpr std::chrono::seconds kLeeway(60);

class Introspection : public Configured<Introspection> {
 public:
  Introspection(sdk::Config config, const ConfigReader& in)
      : gate_(config, in, "introspection", std::string(auth::kBearerChallenge)),
        bearer_(config, in, "", PercentDecode(in.String("clientId"))),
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
      if (HasPlaceholder(UrlFor("tenant")))
        in.Fail("url", "may have no placeholder but {namespace}");
    } else {
      if (absl::StrContains(in.String("url"), kPlaceholder)) in.Require("tenant");
      url_ = in.Url("url");
    }

    const std::string client = in.String("clientId");
    const std::string secret = in.TextCredential("clientSecretCredential");
    if (!secret.empty()) in.Require("clientId");
    if (!secret.empty() && tenants_.has_value() && !tenants_->are_listed()) {
      in.Fail("tenant",
              "would send the client secret to any namespace that a client names (list those that "
              "may have it in namespaces, or \"*\" for all)");
    }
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
      return bearer_.Refuse(x, gate_, kInvalid, absl::UnauthenticatedError("it is too long"));
    }
    std::string_view tenant;
    if (tenants_.has_value()) {
      tenant = tenants_->NamespaceOf(x.Get(CUTTLE_HOST));
      if (tenant.empty()) return gate_.Refuse(x, "The host names no tenant");
    }
    const auth::Digest digest = auth::DigestOf({tenant, token, x.Get(CUTTLE_CLIENT_CERTIFICATES)});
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
    const absl::StatusOr<json::Node> claims = auth::JsonAnswer(result);
    if (!claims.ok()) {
      Failed(x, claims.status().message());
      return gate_.ServiceFailed(x);
    }
    health_.Worked();
    if (!(*claims)["active"].is_true()) {
      if (gate_.Tolerates(x, auth::Gate::Failure::kNoCredentials)) return sdk::kContinue;
      return ReplyUnauthorized(x, gate_.error_format(), gate_.provider(),
                               auth::kInvalidTokenChallenge);
    }
    const absl::StatusOr<auth::IdentityPtr> identity = Identify(x, *claims);
    if (identity.ok()) return gate_.Admit(x, **identity);
    return bearer_.Refuse(x, gate_, kInvalid, identity.status());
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
  absl::StatusOr<auth::IdentityPtr> Identify(sdk::Exchange x, const json::Node& claims) const {
    ABSL_ASSIGN_OR_RETURN(const auto lifetime, auth::Lifetime(claims, kLeeway));
    ABSL_ASSIGN_OR_RETURN(Principal principal,
                          bearer_.PrincipalOf(claims, x.Get(CUTTLE_CLIENT_CERTIFICATES)));
    if (principal.id.empty()) principal.id = claims["username"].string();
    if (principal.id.empty()) principal.id = claims["client_id"].string();

    const std::string_view tenant = tenants_ ? tenants_->NamespaceOf(x.Get(CUTTLE_HOST)) : "";
    absl::StatusOr<auth::IdentityPtr> identity =
        gate_.Identify(std::move(principal), claims, tenant);
    if (identity.ok()) {
      cache_.Insert(x.state<State>().digest, *identity, (*identity)->bytes(), lifetime - kLeeway);
    }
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
