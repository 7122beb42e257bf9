// Decides what the principal may do: by roles, scopes and rules, or by asking OPA or AuthZEN.

#include <deque>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "filters/auth/bearer.h"
#include "filters/auth/gate.h"
#include "filters/authorization/policy_service.h"
#include "filters/authorization/rule.h"
#include "filters/authorization/subject.h"
#include "filters/common/entries.h"
#include "filters/common/error_reply.h"

namespace cuttle::filters::authorization {
namespace {

using Outcome = PolicyService::Outcome;

constexpr size_t kMaxRules = 1000;

class Authorization {
 public:
  static std::unique_ptr<Authorization> Create(sdk::Config config, std::string_view json) {
    const ConfigReader in(config, json);
    auto filter = std::make_unique<Authorization>(config, in);
    filter->config_bytes_ = json.size();
    return in.Finish() ? std::move(filter) : nullptr;
  }

  Authorization(sdk::Config config, const ConfigReader& in)
      : roles_(in.Strings("roles")),
        scopes_(in.Strings("scopes")),
        allow_anonymous_(in.Bool("allowAnonymous", false)),
        route_(in.Object("route")),
        error_format_(ReadErrorFormat(in)),
        tally_(config) {
    if (in.Has("roles") && roles_.empty()) in.Fail("roles", "must not be empty");
    for (const ConfigReader& rule : in.Objects("rules")) rules_.emplace_back(rule);
    if (rules_.size() > kMaxRules) in.Fail("rules", absl::StrCat("may be at most ", kMaxRules));
    const bool deny = in.Enum<bool>("defaultAction", {{"deny", true}, {"allow", false}});
    deny_unmatched_ = deny && (in.Has("rules") || in.Has("defaultAction"));

    if (in.Has("opa")) services_.emplace_back(config, in.Object("opa"), PolicyService::Kind::kOpa);
    if (in.Has("authzen")) {
      services_.emplace_back(config, in.Object("authzen"), PolicyService::Kind::kAuthZen);
    }
  }

  struct State {
    auth::Digest key;
  };

  sdk::Verdict OnRequestHead(sdk::Exchange x, bool) const {
    // A config that needs no principal relies on no authentication filter. One that a tenant adds
    // must not switch it off.
    if (!allow_anonymous_ && x.Attribute(kAuthSkippedAttribute) == "true") return sdk::kContinue;
    const bool costly = IsCostly(x);
    if (costly && x.ShouldYield()) return sdk::kPause;
    Subject subject(x);
    if (costly) subject.Meter();
    if (subject.anonymous() && !allow_anonymous_) return Deny(x, subject, "");
    std::vector<std::string_view> methods = auth::MethodReadingsOf(x);
    // A rule may allow HEAD alone. One that denies GET matches HEAD by itself.
    if (methods.back() == "GET" && std::ranges::count(methods, "HEAD") > 0) methods.pop_back();
    for (const std::string_view method : methods) {
      if (const auto objection = Objection(method, subject)) return Deny(x, subject, *objection);
    }
    return Consult(x, subject, 0);
  }

  sdk::Verdict OnResume(sdk::Exchange x) const { return OnRequestHead(x, /*end=*/false); }

  // The tag is the question's position.
  sdk::Verdict OnCallDone(sdk::Exchange x, uint64_t tag, const sdk::CallResult& result) const {
    Subject subject(x);
    return Follow(x, subject, tag, ServiceFor(tag).Conclude(result, x.state<State>().key));
  }

 private:
  // At worst, each item of the config is compared with each item of the principal.
  [[nodiscard]] bool IsCostly(sdk::Exchange x) const {
    constexpr size_t kLeastBytes = 256;
    const size_t principal = x.Attribute(kPrincipalAttribute).value_or("").size();
    return config_bytes_ * (kLeastBytes + principal) > (size_t{4} << 20);
  }

  // Why the config itself denies the request, if it does.
  std::optional<std::string> Objection(std::string_view method, Subject& subject) const {
    if (!HasAny(subject.principal().roles, roles_)) {
      return absl::StrCat("Requires one of the roles: ", absl::StrJoin(roles_, ", "));
    }
    if (!HasAll(subject.principal().scopes, scopes_)) {
      return absl::StrCat("Requires the scopes: ", absl::StrJoin(scopes_, ", "));
    }
    for (const Rule& rule : rules_) {
      if (subject.IsOutOfTime()) return DenialBy(rule);
      if (!rule.Matches(method, subject.path_readings(), subject)) continue;
      return rule.allows() ? ObjectionToRewrite(method, subject) : DenialBy(rule);
    }
    if (deny_unmatched_) return "No rule allows this request";
    return ObjectionToRewrite(method, subject);
  }

  // The rules may be written for the client's paths alone. So nothing has to allow the rewritten
  // path, and a denial that fits the client's path too, such as a last "/*", has been overruled.
  std::optional<std::string> ObjectionToRewrite(std::string_view method, Subject& subject) const {
    if (rules_.empty()) return std::nullopt;
    const std::vector<std::string_view> paths = subject.rewritten_paths();
    if (paths.empty()) return std::nullopt;
    for (const Rule& rule : rules_) {
      if (subject.IsOutOfTime()) return DenialBy(rule);
      if (!rule.Matches(method, paths, subject)) continue;
      if (rule.allows()) break;
      if (!rule.Matches(method, subject.path_readings(), subject)) return DenialBy(rule);
    }
    return std::nullopt;
  }

  static std::optional<std::string> DenialBy(const Rule& rule) {
    if (rule.name().empty()) return "Denied by a rule";
    return absl::StrCat("Denied by the rule '", rule.name(), "'");
  }

  [[nodiscard]] const PolicyService& ServiceFor(size_t position) const {
    return services_[position % services_.size()];
  }

  // Each service is asked about each reading of the request. This asks from `position` on.
  sdk::Verdict Consult(sdk::Exchange x, Subject& subject, size_t position) const {
    const auto readings = services_.empty() ? std::vector<auth::Reading>() : auth::ReadingsOf(x);
    if (position == services_.size() * readings.size()) {
      tally_.allowed.Add();
      return sdk::kContinue;
    }
    const auth::Reading reading = readings[position / services_.size()];
    return Follow(
        x, subject, position,
        ServiceFor(position).Ask(x, subject, reading, route_, position, x.state<State>().key));
  }

  sdk::Verdict Follow(sdk::Exchange x, Subject& subject, size_t position, Outcome outcome) const {
    switch (outcome) {
      case Outcome::kAllowed:
        return Consult(x, subject, position + 1);
      case Outcome::kDenied:
        return Deny(x, subject, absl::StrCat("Denied by ", ServiceFor(position).name(), " policy"));
      case Outcome::kFailed:
        return Deny(x, subject, "Authorization service unavailable");
      case Outcome::kPending:
        return sdk::kPause;
    }
    return sdk::kFail;
  }

  [[nodiscard]] sdk::Verdict Deny(sdk::Exchange x, const Subject& subject,
                                  std::string_view message) const {
    tally_.refused.Add();
    const std::string_view challenge = x.Attribute(kChallengeAttribute).value_or("");
    if (subject.anonymous()) return ReplyUnauthorized(x, error_format_, "", challenge);
    const bool token_lacks_scope =
        challenge == auth::kBearerChallenge && !HasAll(subject.principal().scopes, scopes_);
    return ReplyForbidden(x, error_format_, subject.principal(),
                          token_lacks_scope ? auth::InsufficientScopeChallenge(scopes_) : "",
                          message);
  }

  std::vector<std::string> roles_;
  std::vector<std::string> scopes_;
  std::vector<Rule> rules_;
  size_t config_bytes_ = 0;
  bool deny_unmatched_ = false;
  bool allow_anonymous_;
  RouteFacts route_;
  std::deque<PolicyService> services_;
  ErrorFormat error_format_;
  auth::Tally tally_;
};

}  // namespace

const cuttle_filter* Entry(const cuttle_host* host) { return sdk::Describe<Authorization>(host); }

}  // namespace cuttle::filters::authorization
