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

// What `first` has cannot be displaced: a claim named "roles" is not the principal's roles.
Json::Object Merged(Json::Object first, const Json::Object& second) {
  const std::ptrdiff_t fixed = std::ssize(first);
  for (const auto& member : second) {
    const auto same = [&](const auto& other) { return other.first == member.first; };
    if (std::none_of(first.begin(), first.begin() + fixed, same)) first.push_back(member);
  }
  return first;
}

// A tenant's principal must not pass for the administrator's of the same id, in a policy or a
// cache.
Json::Object WithAuthenticator(sdk::Exchange x, Json::Object principal) {
  const std::string_view authenticated_by = x.Attribute(kAuthenticatedByAttribute).value_or("");
  if (!authenticated_by.empty()) principal.emplace_back("authenticatedBy", authenticated_by);
  return principal;
}

}  // namespace

RouteFacts::RouteFacts(const ConfigReader& in) : upstream(in.String("upstream")) {
  const ConfigReader given = in.Object("metadata");
  for (const std::string& key : given.Keys()) metadata.emplace_back(key, given.String(key));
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

Json PolicyService::Request(sdk::Exchange x, auth::Reading reading) const {
  std::map<std::string, std::string> headers;
  for (const sdk::Header& header : x.request().All()) {
    const std::string name = absl::AsciiStrToLower(header.name);
    if (request_headers_.has_value() && !absl::c_linear_search(*request_headers_, name)) continue;
    const auto [entry, added] = headers.emplace(name, header.value);
    if (!added) absl::StrAppend(&entry->second, name == "cookie" ? "; " : ",", header.value);
  }
  return Json::Object{{"method", reading.method},
                      {"host", x.Get(CUTTLE_HOST)},
                      {"path", reading.path},
                      {"query", x.Get(CUTTLE_QUERY)},
                      {"headers", Json::Object(headers.begin(), headers.end())}};
}

Json PolicyService::OpaInput(sdk::Exchange x, Subject& subject, auth::Reading reading,
                             const RouteFacts& route) const {
  const Principal& principal = subject.principal();
  Json::Object input{
      {"principal", WithAuthenticator(x, {{"id", principal.id},
                                          {"name", principal.name},
                                          {"provider", principal.provider},
                                          {"roles", Json::List(principal.roles)},
                                          {"scopes", Json::List(principal.scopes)},
                                          {"attributes", subject.claims()}})},
      {"request", Request(x, reading)},
      {"route", Json::Object{{"name", x.Get(CUTTLE_ROUTE)},
                             {"upstream", route.upstream},
                             {"path", reading.path},
                             {"metadata", route.metadata}}},
  };
  return Json::Object{{"input", std::move(input)}};
}

Json PolicyService::Evaluation(sdk::Exchange x, Subject& subject, auth::Reading reading,
                               const RouteFacts& route) const {
  const Principal& principal = subject.principal();
  Json::Object properties = Merged(WithAuthenticator(x, {{"name", principal.name},
                                                         {"roles", Json::List(principal.roles)},
                                                         {"scopes", Json::List(principal.scopes)}}),
                                   *subject.claims().object());
  return Json::Object{
      {"subject",
       Json::Object{
           {"type", subject_type_}, {"id", principal.id}, {"properties", std::move(properties)}}},
      {"action", Json::Object{{"name", reading.method}}},
      {"resource",
       Json::Object{{"type", resource_type_},
                    {"id", reading.path},
                    {"properties", Merged({{"upstream", route.upstream}}, route.metadata)}}},
      {"context", Request(x, reading)},
  };
}

PolicyService::Outcome PolicyService::Ask(sdk::Exchange x, Subject& subject, auth::Reading reading,
                                          const RouteFacts& route, uint64_t tag,
                                          auth::Digest& key) const {
  const std::string body = (kind_ == Kind::kOpa ? OpaInput(x, subject, reading, route)
                                                : Evaluation(x, subject, reading, route))
                               .Dump();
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
  const absl::StatusOr<Json> answer = auth::JsonAnswer(result);
  if (!answer.ok()) {
    health_.Failed(answer.status().message());
    // A 4xx is no outage, and a client can cause one, as with headers that are too large.
    const bool rejected = result.status / 100 == 4 && result.status != 408 && result.status != 429;
    return fail_open_ && !rejected ? Outcome::kAllowed : Outcome::kFailed;
  }
  health_.Worked();
  // OPA leaves the result out if no rule applies. That is a denial, which failOpen must not lift.
  // It is also what OPA says until its policies have been loaded, so it is not remembered.
  const std::optional<bool> allowed =
      (*answer)[kind_ == Kind::kOpa ? "result" : "decision"].boolean();
  if (allowed.has_value()) cache_.Insert(key, *allowed, 0);
  return allowed.value_or(false) ? Outcome::kAllowed : Outcome::kDenied;
}

}  // namespace cuttle::filters::authorization
