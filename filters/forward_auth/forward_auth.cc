// Lets a service allow or refuse each request, over HTTP or Envoy's gRPC protocol.

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/status_macros.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "common/url.h"
#include "filters/auth/claims.h"
#include "filters/auth/gate.h"
#include "filters/auth/service.h"
#include "filters/common/entries.h"
#include "filters/common/http_text.h"
#include "filters/forward_auth/decision.h"
#include "filters/forward_auth/decision_cache.h"
#include "filters/forward_auth/grpc_check.h"
#include "filters/forward_auth/http_check.h"
#include "filters/forward_auth/question_edits.h"
#include "filters/variables/config.h"

namespace cuttle::filters::forward_auth {
namespace {

using Failure = auth::Gate::Failure;

bool IsPath(std::string_view text) {
  return text.starts_with('/') && !text.starts_with("//") && IsUrl(absl::StrCat("http://h", text));
}

// Those to which nginx adds headers.
bool IsSuccessOrRedirect(int status) {
  constexpr int kStatuses[] = {200, 201, 204, 206, 301, 302, 303, 304, 307, 308};
  return absl::c_linear_search(kStatuses, status);
}

// Routing the request again would let an approval for one rule stand for another.
bool EditBackendQuery(sdk::Exchange x, const Decision& decision) {
  if (decision.query_to_set.empty() && decision.query_to_remove.empty()) return true;
  // A query that an earlier service has emptied reads as one that nobody has set.
  constexpr std::string_view kEdited = "forward_auth.query_edited";
  const bool edited = x.Attribute(kEdited).has_value() || !x.Get(CUTTLE_BACKEND_QUERY).empty();
  const std::string query =
      EditQuery(x.Get(edited ? CUTTLE_BACKEND_QUERY : CUTTLE_QUERY), decision);
  x.SetAttribute(kEdited, "true");
  return x.Set(CUTTLE_BACKEND_QUERY, query);
}

class ForwardAuth : public Configured<ForwardAuth> {
 public:
  ForwardAuth(sdk::Config config, const ConfigReader& in)
      : gate_(config, in, "forward_auth", "Bearer"),
        cache_(in),
        health_(config, "the authentication service"),
        protocol_(in.Enum<Protocol>("protocol", {{"subrequest", Protocol::kSubrequest},
                                                 {"http", Protocol::kHttp},
                                                 {"grpc", Protocol::kGrpc}})),
        timeout_(auth::ReadTimeout(in)),
        relay_denials_(in.Bool("relayDenials", true)) {
    if (protocol_ == Protocol::kSubrequest) {
      ReadSubrequestKeys(in);
    } else {
      ReadExternalAuthKeys(in);
    }
    const ConfigReader from = in.Object("principalFrom");
    subject_header_ = from.HeaderName("subject", "x-auth-subject");
    roles_header_ = from.HeaderName("roles", "x-auth-role");
    scopes_header_ = from.HeaderName("scopes", "x-auth-scopes");
    separator_ = from.String("separator");
    if (from.Has("separator") && separator_.size() != 1)
      from.Fail("separator", "must be one character");
    // The agent acts on these, as it does on forwardCredentials.
    for (const std::string& name : in.Strings("sessionCookies")) {
      if (!IsHeaderName(name) || name.find('*') < name.size() - 1) {
        in.Fail("sessionCookies", "must be names of cookies, which may have '*' only last");
      }
    }
    for (const std::string& name : {subject_header_, roles_header_, scopes_header_}) {
      if (gate_.finds_principal()) gate_.Own(name);
    }
    const bool sends_all = absl::c_linear_search(request_headers_, "*");
    for (const std::string& name : response_headers_) {
      gate_.Own(name);
      if (sends_all || absl::c_linear_search(request_headers_, name)) gate_.Consume(name);
    }
  }

  struct State {
    // Set if the answer that is awaited may be cached.
    std::optional<auth::Digest> key;
    // How many readings of the request the service has allowed.
    size_t allowed = 0;
    // What it said of the first, which is the request as the routes see it.
    DecisionPtr first;
    // What has been obeyed.
    DecisionPtr decision;
  };

  sdk::Verdict OnRequestHead(sdk::Exchange x, bool end) const {
    if (gate_.Exempts(x)) return sdk::kContinue;
    if (max_body_bytes_ == 0 || end) return Ask(x);
    return x.content_length() > max_body_bytes_ ? TooLarge(x) : x.CollectBody(max_body_bytes_);
  }

  // The body has been collected. A service that saw only its start could be deceived by the rest.
  sdk::Verdict OnResume(sdk::Exchange x) const {
    const sdk::Exchange::Body body = x.body();
    return body.whole && std::ssize(body.data) <= max_body_bytes_ ? Ask(x) : TooLarge(x);
  }

  sdk::Verdict OnCallDone(sdk::Exchange x, uint64_t, const sdk::CallResult& result) const {
    const absl::StatusOr<DecisionPtr> decision = Read(result);
    if (!decision.ok()) {
      health_.Failed(decision.status().message());
      return ServiceFailed(x);
    }
    health_.Worked();
    const std::optional<auth::Digest>& key = x.state<State>().key;
    if (key.has_value()) cache_.Offer(*key, *decision);
    return Follow(x, *decision);
  }

  sdk::Verdict OnRequestTrailers(sdk::Exchange x) const {
    if (const DecisionPtr& decision = x.state<State>().decision) {
      for (const HeaderEdit& edit : decision->headers) x.request_trailers().Remove(edit.name);
    }
    return gate_.CleanTrailers(x);
  }

  sdk::Verdict OnResponseHead(sdk::Exchange x, bool) const {
    const DecisionPtr& decision = x.state<State>().decision;
    if (decision == nullptr || (!cookies_on_errors_ && !IsSuccessOrRedirect(x.status()))) {
      return sdk::kContinue;
    }
    return Apply(decision->response_headers, x.response()) ? sdk::kContinue : sdk::kFail;
  }

 private:
  enum class Protocol { kSubrequest, kHttp, kGrpc };

  void ReadSubrequestKeys(const ConfigReader& in) {
    for (const std::string_view key : {"pathPrefix", "maxBodyBytes"}) {
      if (in.Has(key)) in.Fail(key, "is not for the protocol subrequest");
    }
    in.Require("url");
    url_ = in.Url("url");
    sign_in_url_ = in.String("signInUrl");
    if (HasPlaceholder(sign_in_url_)) {
      in.Fail("signInUrl",
              "has a placeholder, but is used exactly as written (for the request's own host write "
              "only the path, such as /oauth2/start, and leave out rd, which Cuttle adds)");
    } else if (in.Has("signInUrl") && !IsUrl(sign_in_url_) && !IsPath(sign_in_url_)) {
      in.Fail("signInUrl", "must be a URL or a path");
    }
    sign_in_location_ = variables::ReadHeaderText(in, "signInLocation");
    if (in.Has("signInUrl") && in.Has("signInLocation")) {
      in.Fail("signInLocation", "cannot be set beside signInUrl");
    }
    edits_.emplace(in);
    status_only_ = in.Bool("statusOnly", false);
    cookies_on_errors_ = in.Bool("cookiesOnErrors", true);
    sets_variables_ = in.Bool("answerVariables", false);
    request_headers_ = in.HeaderNames("requestHeaders", {"authorization", "cookie"});
    // By the last two, Authelia and oauth2-proxy tell a browser, which they redirect, from a
    // script.
    request_headers_.insert(request_headers_.end(),
                            {"x-forwarded-for", "accept", "x-requested-with"});
    response_headers_ =
        in.HeaderNames("responseHeaders", {"x-auth-subject", "x-auth-role", "x-auth-scopes"});
  }

  void ReadExternalAuthKeys(const ConfigReader& in) {
    for (const std::string_view key : {"url", "signInUrl", "cacheStatuses"}) {
      if (in.Has(key)) in.Fail(key, "is only for the protocol subrequest");
    }
    max_body_bytes_ = in.Int("maxBodyBytes", 0, 0, 64 << 20);
    request_headers_ = in.HeaderNames("requestHeaders");
    response_headers_ = in.HeaderNames("responseHeaders");
    const std::string prefix = in.String("pathPrefix");
    if (protocol_ == Protocol::kGrpc) {
      if (!prefix.empty()) in.Fail("pathPrefix", "is only for the protocol http");
      return;
    }
    request_headers_.emplace_back("authorization");
    const std::string_view relative = absl::StripPrefix(absl::StripSuffix(prefix, "/"), "/");
    if (relative.empty()) return;
    path_prefix_ = absl::StrCat("/", relative);
    if (!IsPath(path_prefix_) || absl::StrContains(path_prefix_, '?')) {
      in.Fail("pathPrefix", "must be a path");
    }
  }

  [[nodiscard]] std::string_view BodyOf(sdk::Exchange x) const {
    return max_body_bytes_ == 0 ? "" : x.body().data;
  }

  [[nodiscard]] Question QuestionAbout(sdk::Exchange x, auth::Reading reading) const {
    const std::string_view body = BodyOf(x);
    auth::HeaderList headers = ChosenHeaders(x, request_headers_);
    if (protocol_ == Protocol::kSubrequest) return Subrequest(x, reading, url_, std::move(headers));
    if (protocol_ == Protocol::kGrpc) return CheckRequest(x, reading, headers, body);
    return CopyOfRequest(x, reading, path_prefix_, std::move(headers), body);
  }

  // Asks about the next reading. A service that guards "/admin" would let "/admin%2Fx" pass, so it
  // must allow each.
  sdk::Verdict Ask(sdk::Exchange x) const {
    const State& state = x.state<State>();
    const std::vector<auth::Reading> readings = auth::ReadingsOf(x);
    if (state.allowed == readings.size()) return Obey(x, state.first);
    Question question = QuestionAbout(x, readings[state.allowed]);
    variables::Scope scope(x);
    if (edits_) edits_->Apply(scope, question);
    std::optional<auth::Digest> key;
    if (cache_.enabled() && BodyOf(x).empty())
      key = cache_.KeyOf(x, scope, question, state.allowed);
    if (scope.overflowed()) return sdk::kFail;
    if (const auto known = key ? cache_.Find(*key) : std::nullopt) return Follow(x, *known);
    x.state<State>().key = key;

    sdk::Call call{.method = question.method,
                   .url = question.url,
                   .body = question.body,
                   .timeout = timeout_,
                   .flags = question.flags};
    for (const auto& [name, value] : question.headers) call.headers.push_back({name, value});
    return x.Start(call) ? sdk::kPause : ServiceFailed(x);
  }

  sdk::Verdict Follow(sdk::Exchange x, const DecisionPtr& decision) const {
    if (!decision->allowed) return Obey(x, decision);
    State& state = x.state<State>();
    if (state.allowed++ == 0) state.first = decision;
    return Ask(x);
  }

  absl::StatusOr<DecisionPtr> Read(const sdk::CallResult& result) const {
    if (status_only_ && result.status / 100 != 2 && result.status != 401 && result.status != 403) {
      return auth::CallFault(result);
    }
    ABSL_ASSIGN_OR_RETURN(Decision decision,
                          protocol_ == Protocol::kGrpc
                              ? ReadCheckResponse(result)
                              : ReadHttpAnswer(result, protocol_ == Protocol::kHttp));
    if (sets_variables_) decision.variables = VariablesOf(result);
    if (status_only_) decision.body.clear();
    if (decision.allowed) {
      Principal principal{.id = decision.Header(subject_header_),
                          .roles = ListIn(decision, roles_header_),
                          .scopes = ListIn(decision, scopes_header_)};
      std::erase_if(decision.headers, [&](const HeaderEdit& edit) { return !IsForBackend(edit); });
      if (principal.id.empty() && protocol_ == Protocol::kSubrequest) principal.id = "unknown";
      if (!principal.id.empty() && gate_.finds_principal()) {
        ABSL_ASSIGN_OR_RETURN(decision.identity,
                              gate_.Identify(std::move(principal), ClaimsOf(decision)));
      }
    }
    return std::make_shared<const Decision>(std::move(decision));
  }

  [[nodiscard]] std::vector<std::string> ListIn(const Decision& decision,
                                                std::string_view header) const {
    const char separator = separator_.empty() ? auth::ListSeparatorOf(header) : separator_.front();
    return SplitList(decision.Header(header, separator), separator);
  }

  [[nodiscard]] bool IsForBackend(const HeaderEdit& edit) const {
    if (edit.action == HeaderEdit::Action::kRemove) return true;
    // A gRPC answer lists only those that are meant for the backend.
    return (protocol_ == Protocol::kGrpc && response_headers_.empty()) ||
           absl::c_linear_search(response_headers_, edit.name);
  }

  // The headers that the config names, except a token: claims are sent to policy services.
  [[nodiscard]] json::Node ClaimsOf(const Decision& decision) const {
    json::Node claims = json::Map({});
    for (const std::string& name : response_headers_) {
      const std::string value = decision.Header(name, auth::ListSeparatorOf(name));
      if (!value.empty() && name != "authorization") json::Set(claims, name, json::String(value));
    }
    return claims;
  }

  sdk::Verdict Obey(sdk::Exchange x, const DecisionPtr& decision) const {
    x.state<State>().decision = decision;
    for (const auto& [name, value] : decision->variables) x.SetAttribute(name, value);
    if (!decision->allowed) return Deny(x, *decision);
    gate_.Accept(x);
    if (!Apply(decision->headers, x.request())) return sdk::kFail;
    if (!EditBackendQuery(x, *decision)) return sdk::kFail;
    if (decision->identity == nullptr) return sdk::kContinue;
    return auth::Gate::Introduce(x, *decision->identity);
  }

  sdk::Verdict Deny(sdk::Exchange x, const Decision& decision) const {
    const bool redirects = decision.status / 100 == 3 && !decision.Header("location").empty();
    const bool anonymous = decision.status == 401;
    const std::string_view method = x.Get(CUTTLE_METHOD);
    const bool signs_in =
        anonymous && (!sign_in_location_.empty() ||
                      (!sign_in_url_.empty() && (method == "GET" || method == "HEAD")));
    if (!relay_denials_ && !redirects && !signs_in) {
      return anonymous ? gate_.Absent(x) : gate_.Refuse(x, "Refused by the authentication service");
    }
    if (gate_.Tolerates(
            x, anonymous || redirects ? Failure::kNoCredentials : Failure::kBadCredentials)) {
      return sdk::kContinue;
    }
    if (signs_in) return RedirectToSignIn(x);
    if (status_only_) return DenyWithStatus(x, decision);
    std::vector<sdk::Header> headers;
    headers.reserve(decision.headers.size());
    for (const HeaderEdit& edit : decision.headers) headers.push_back({edit.name, edit.value});
    return x.Reply(decision.status, headers, decision.body);
  }

  sdk::Verdict RedirectToSignIn(sdk::Exchange x) const {
    variables::Scope scope(x);
    const std::string location =
        sign_in_url_.empty()
            ? variables::EscapeUrl(scope.Expand(sign_in_location_))
            : absl::StrCat(sign_in_url_, absl::StrContains(sign_in_url_, '?') ? "&" : "?",
                           "rd=", PercentEncode(UrlOf(x, x.Get(CUTTLE_PATH))));
    if (scope.overflowed()) return sdk::kFail;
    return x.Reply(302, {{"location", location}, {"cache-control", "no-store"}}, "");
  }

  sdk::Verdict DenyWithStatus(sdk::Exchange x, const Decision& decision) const {
    // A sufficient filter before this one would have taken credentials of its own kind.
    const std::string other(x.Attribute(kChallengeAttribute).value_or(""));
    const bool has_other = !other.empty() && !x.Attribute(kPrincipalIdAttribute);
    if (decision.status == 403 && !has_other) {
      return ReplyError(x, gate_.error_format(), {403, "forbidden", "Forbidden"});
    }
    ErrorReply reply{401, "unauthorized", "Authentication required"};
    if (has_other) reply.headers.push_back({"www-authenticate", other});
    for (const HeaderEdit& edit : decision.headers) {
      if (edit.name == "www-authenticate") reply.headers.push_back({edit.name, edit.value});
    }
    return ReplyError(x, gate_.error_format(), std::move(reply));
  }

  sdk::Verdict ServiceFailed(sdk::Exchange x) const {
    if (status_only_) return Fail(x, {500, "auth_error", "Authentication service unavailable"});
    if (protocol_ == Protocol::kSubrequest) return gate_.ServiceFailed(x);
    return Fail(x, {403, "forbidden", "Authorization service unavailable"});
  }

  sdk::Verdict TooLarge(sdk::Exchange x) const {
    return Fail(x, {413, "payload_too_large", "The body is too large to be authorized"});
  }

  sdk::Verdict Fail(sdk::Exchange x, ErrorReply reply) const {
    if (gate_.Tolerates(x, Failure::kBadCredentials)) return sdk::kContinue;
    return ReplyError(x, gate_.error_format(), std::move(reply));
  }

  auth::Gate gate_;
  DecisionCache cache_;
  auth::ServiceHealth health_;
  Protocol protocol_;
  std::chrono::milliseconds timeout_;
  bool relay_denials_;
  std::string url_;
  std::string sign_in_url_;
  variables::Text sign_in_location_;
  // Set for the protocol subrequest.
  std::optional<QuestionEdits> edits_;
  bool status_only_ = false;
  bool cookies_on_errors_ = true;
  bool sets_variables_ = false;
  std::string path_prefix_;
  int64_t max_body_bytes_ = 0;
  // Empty only for gRPC, and then it means all.
  std::vector<std::string> request_headers_;
  std::vector<std::string> response_headers_;
  std::string subject_header_;
  std::string roles_header_;
  std::string scopes_header_;
  // Empty: each header has its usual one.
  std::string separator_;
};

}  // namespace

const cuttle_filter* Entry(const cuttle_host* host) { return sdk::Describe<ForwardAuth>(host); }

}  // namespace cuttle::filters::forward_auth
