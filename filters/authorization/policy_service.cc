#include "filters/authorization/policy_service.h"

#include <algorithm>
#include <map>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "filters/common/http_text.h"

namespace cuttle::filters::authorization {
namespace {

using namespace std::chrono_literals;
using json::Map;
using json::String;
using json::StringList;

// What `first` has cannot be displaced: a claim named "roles" is not the principal's roles.
json::Node Merged(json::Node first, const json::Node& second) {
  const std::ptrdiff_t fixed = std::ssize(first.children);
  for (const json::Node& member : second.children) {
    const auto same = [&](const json::Node& other) { return other.key == member.key; };
    if (std::none_of(first.children.begin(), first.children.begin() + fixed, same)) {
      first.children.push_back(member);
    }
  }
  return first;
}

// A tenant's principal must not pass for the administrator's of the same id, in a policy or a
// cache.
json::Node WithAuthenticator(sdk::Exchange x, json::Node principal) {
  const std::string_view authenticated_by = x.Attribute(kAuthenticatedByAttribute).value_or("");
  if (!authenticated_by.empty()) Set(principal, "authenticatedBy", String(authenticated_by));
  return principal;
}

}  // namespace

RouteFacts::RouteFacts(const ConfigReader& in) : upstream(in.String("upstream")) {
  const ConfigReader given = in.Object("metadata");
  for (const std::string& key : given.Keys()) Set(metadata, key, String(given.String(key)));
}

PolicyService::PolicyService(sdk::Config config, const ConfigReader& in, Kind kind)
    : kind_(kind),
      url_(in.Url("url")),
      timeout_(auth::ReadTimeout(in, 100ms)),
      fail_open_(in.Bool("failOpen", false)),
      cache_(in, 5min),
      health_(config, std::string(name())) {
  in.Require("url");
  if (in.Has("tokenCredential")) {
    authorization_ = absl::StrCat("Bearer ", in.TextCredential("tokenCredential"));
    if (!IsHeaderValue(authorization_)) in.Fail("tokenCredential", "holds a control character");
  }
  if (in.Has("requestHeaders")) request_headers_ = in.HeaderNames("requestHeaders");
  if (kind == Kind::kAuthZen) {
    subject_type_ = in.String("subjectType", "user");
    resource_type_ = in.String("resourceType", "route");
  }
}

json::Node PolicyService::Request(sdk::Exchange x, auth::Reading reading) const {
  std::map<std::string, std::string> headers;
  for (const sdk::Header& header : x.request().All()) {
    const std::string name = absl::AsciiStrToLower(header.name);
    if (request_headers_.has_value() && !absl::c_linear_search(*request_headers_, name)) continue;
    const auto [entry, added] = headers.emplace(name, header.value);
    if (!added) absl::StrAppend(&entry->second, name == "cookie" ? "; " : ",", header.value);
  }
  json::Node request = Map({{"method", String(reading.method)},
                            {"host", String(x.Get(CUTTLE_HOST))},
                            {"path", String(reading.path)},
                            {"query", String(x.Get(CUTTLE_QUERY))},
                            {"headers", json::StringMap(headers)}});
  if (const auto rewritten = auth::RewrittenPathsOf(x); !rewritten.empty()) {
    Set(request, "rewrittenPath", String(rewritten.front()));
  }
  return request;
}

json::Node PolicyService::OpaInput(sdk::Exchange x, Subject& subject, auth::Reading reading,
                                   const RouteFacts& route) const {
  const Principal& principal = subject.principal();
  json::Node input = Map({
      {"principal", WithAuthenticator(x, Map({{"id", String(principal.id)},
                                              {"name", String(principal.name)},
                                              {"provider", String(principal.provider)},
                                              {"roles", StringList(principal.roles)},
                                              {"scopes", StringList(principal.scopes)},
                                              {"attributes", subject.claims()}}))},
      {"request", Request(x, reading)},
      {"route", Map({{"name", String(x.Get(CUTTLE_ROUTE))},
                     {"upstream", String(route.upstream)},
                     {"path", String(reading.path)},
                     {"metadata", route.metadata}})},
  });
  return Map({{"input", std::move(input)}});
}

json::Node PolicyService::Evaluation(sdk::Exchange x, Subject& subject, auth::Reading reading,
                                     const RouteFacts& route) const {
  const Principal& principal = subject.principal();
  json::Node properties =
      Merged(WithAuthenticator(x, Map({{"name", String(principal.name)},
                                       {"roles", StringList(principal.roles)},
                                       {"scopes", StringList(principal.scopes)}})),
             subject.claims());
  return Map({
      {"subject", Map({{"type", String(subject_type_)},
                       {"id", String(principal.id)},
                       {"properties", std::move(properties)}})},
      {"action", Map({{"name", String(reading.method)}})},
      {"resource",
       Map({{"type", String(resource_type_)},
            {"id", String(reading.path)},
            {"properties", Merged(Map({{"upstream", String(route.upstream)}}), route.metadata)}})},
      {"context", Request(x, reading)},
  });
}

PolicyService::Outcome PolicyService::Ask(sdk::Exchange x, Subject& subject, auth::Reading reading,
                                          const RouteFacts& route, uint64_t tag,
                                          auth::Digest& key) const {
  const std::string body = json::Dump(kind_ == Kind::kOpa ? OpaInput(x, subject, reading, route)
                                                          : Evaluation(x, subject, reading, route));
  key = auth::DigestOf({body});
  if (const std::optional<bool> allowed = cache_.Find(key)) {
    return *allowed ? Outcome::kAllowed : Outcome::kDenied;
  }
  sdk::Call call{.method = "POST",
                 .url = url_,
                 .headers = {{"content-type", "application/json"}},
                 .body = body,
                 .timeout = timeout_};
  if (!authorization_.empty()) call.headers.push_back({"authorization", authorization_});
  return x.Start(call, tag) ? Outcome::kPending : Outcome::kFailed;
}

PolicyService::Outcome PolicyService::Conclude(const sdk::CallResult& result,
                                               const auth::Digest& key) const {
  const absl::StatusOr<json::Node> answer = auth::JsonAnswer(result);
  if (!answer.ok()) {
    health_.Failed(answer.status().message());
    // A 4xx is no outage, and a client can cause one, as with headers that are too large.
    const bool rejected = result.status / 100 == 4 && result.status != 408 && result.status != 429;
    return fail_open_ && !rejected ? Outcome::kAllowed : Outcome::kFailed;
  }
  health_.Worked();
  // OPA leaves the result out if no rule applies. That is a denial, which failOpen must not lift.
  // It is also what OPA says until its policies have been loaded, so it is not remembered.
  const json::Node& allowed = (*answer)[kind_ == Kind::kOpa ? "result" : "decision"];
  if (allowed.type == json::Node::Type::kBool) cache_.Insert(key, allowed.is_true(), 0);
  return allowed.is_true() ? Outcome::kAllowed : Outcome::kDenied;
}

}  // namespace cuttle::filters::authorization
