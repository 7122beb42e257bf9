#include "agent/translate/core/routes/credentials.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "agent/model/compose.h"
#include "agent/policy/nodes.h"
#include "agent/policy/settings.h"
#include "agent/translate/core/policies/filters.h"
#include "agent/translate/core/trust.h"
#include "cuttle/v1/snapshot.pb.h"

namespace cuttle::translate {
namespace {

using model::Node;

// The keys of the `credentials` filter.
constexpr std::string_view kHeaders = "headers";
constexpr std::string_view kCookies = "cookies";
constexpr std::string_view kParameters = "queryParameters";

// Places in a request: each is one of those keys, and a name.
using Places = std::set<std::pair<std::string_view, std::string>>;

// Namespaces, with kAdministrator for all of the administrator's.
using Authors = std::set<std::string_view>;
constexpr std::string_view kAdministrator;

// They describe a request and prove nothing, so a forwardAuth service does not take them for
// credentials. Any other header that it is sent may be one.
constexpr std::string_view kDescriptiveHeaders[] = {
    "accept",    "accept-encoding", "accept-language", "content-type", "forwarded",
    "origin",    "referer",         "traceparent",     "tracestate",   "user-agent",
    "x-real-ip", "x-request-id",    "x-requested-with"};

// They read nothing in which a client could send a credential.
constexpr std::string_view kIndifferentFilters[] = {"body_limit",  "compression",     "convention",
                                                    "error_pages", "ip_rules",        "mtls",
                                                    "relocate",    "security_headers"};

Node ConfigOf(const v1::Filter& filter) {
  return model::ParseJson(filter.config()).value_or(Node());
}

Places HeadersIn(const Node& list) {
  Places places;
  for (const Node& name : list.children) places.emplace(kHeaders, absl::AsciiStrToLower(name.text));
  return places;
}

Places ForwardAuthCredentials(const Node& config) {
  Places places = HeadersIn(config["requestHeaders"]);
  if (config["requestHeaders"].is_null())
    places = {{kHeaders, "authorization"}, {kHeaders, "cookie"}};
  std::erase_if(places, [](const auto& place) {
    return place.second.starts_with("x-forwarded-") ||
           std::ranges::count(kDescriptiveHeaders, place.second) > 0;
  });
  if (const Node& cookies = config["sessionCookies"]; !cookies.is_null()) {
    places.erase({kHeaders, "cookie"});
    for (const Node& name : cookies.children) places.emplace(kCookies, name.text);
  }
  return places;
}

// Where an authentication filter looks for credentials.
Places CredentialsOf(std::string_view id, const Node& config) {
  if (id == "mtls") return {};
  if (id == "basic_auth") return {{kHeaders, "authorization"}};
  if (id == "forward_auth") return ForwardAuthCredentials(config);
  const Node& source = id == "api_key" ? config : config["token"];
  const std::string usual = id == "api_key" ? "x-api-key" : "authorization";
  Places places = {
      {kHeaders, source["header"].is_null() ? usual : absl::AsciiStrToLower(source["header"].text)},
      {kCookies, source["cookie"].text},
      {kParameters, source["queryParameter"].text}};
  std::erase_if(places, [](const auto& place) { return place.second.empty(); });
  return places;
}

// What a filter does with the headers and the query of a request, from the least to the most.
enum class Access : uint8_t { kNone, kReads, kMayDisclose };

Access AccessOf(const v1::Filter& filter) {
  const std::string& id = filter.id();
  if (std::ranges::count(kIndifferentFilters, id) > 0) return Access::kNone;
  if (id == "jwt") return Access::kReads;
  if (id == "request_id") {
    return ConfigOf(filter)["trustClient"].is_true() ? Access::kMayDisclose : Access::kNone;
  }
  if (id != "rate_limit" && id != "authorization" && id != "rhai") return Access::kMayDisclose;
  const Node config = ConfigOf(filter);
  if (id == "rate_limit") {
    if (config["header"].is_null()) return Access::kNone;
    return config["store"].is_null() ? Access::kReads : Access::kMayDisclose;
  }
  const bool blind = id == "authorization"
                         ? config["opa"].is_null() && config["authzen"].is_null()
                         : config["mode"].text == "response" || config["mode"].text == "authorize";
  return blind ? Access::kNone : Access::kMayDisclose;
}

class Withholder {
 public:
  Withholder(const model::Object& route, View& view, Chain& chain)
      : route_(route), view_(view), chain_(chain), links_(chain.early) {
    if (route.key.kind != model::Kind::kStaticRoute && !IsTrusted(route.key.ns, view)) {
      route_author_ = route.key.ns;
    }
    links_.insert(links_.end(), chain.late.begin(), chain.late.end());
    for (const Chain::Link& link : links_) {
      for (const ResourcePtr& resource : link.filters->resources) {
        by_convention_ |= resource->filter().id() == "convention";
      }
    }
    for (size_t i = 0; i < links_.size(); ++i) {
      for (const ResourcePtr& resource : links_[i].filters->resources) Note(resource->filter(), i);
    }
  }

  void Rewrite() && {
    if (secrets_.empty()) return;
    const size_t early = std::exchange(chain_.early, {}).size();
    chain_.late.clear();
    for (size_t i = 0; i < links_.size(); ++i) {
      std::vector<Chain::Link>& out = i < early ? chain_.early : chain_.late;
      Access access = Access::kNone;
      for (const ResourcePtr& resource : links_[i].filters->resources) {
        access = std::max(access, AccessOf(resource->filter()));
      }
      if (access == Access::kReads) Hide({}, out);
      if (access == Access::kMayDisclose) {
        Hide(HiddenAt(i, AuthorsOf(links_[i])), out);
        CheckNotBlind(links_[i]);
      }
      out.push_back(links_[i]);
    }
    Hide(HiddenAt(links_.size(), std::nullopt), chain_.late);
  }

 private:
  // The credentials of one filter, which the backend must not get.
  struct Secret {
    size_t position;
    Authors owners;
    Places places;
    // The headers that the filter's service sets for the backend, in place of the client's.
    Places replaced;
  };

  void Note(const v1::Filter& filter, size_t position) {
    if (!policy::IsAuthenticationFilter(filter.id())) return;
    const Chain::Link& link = links_[position];
    const Node config = ConfigOf(filter);
    Authors owners = AuthorsOf(link);
    const bool own_route = route_author_ == kAdministrator || owners == Authors{route_author_} ||
                           (IsFromConfig(link) && IsTrusted(route_, view_));
    // A convention's backends are in any namespace. Each may see a token that it has issued itself.
    const bool own = own_route && (!by_convention_ || !config["tenant"].is_null());
    const Node& forward = config["forwardCredentials"];
    if (forward.is_null() ? own : forward.is_true()) return;
    secrets_.push_back({position, std::move(owners), CredentialsOf(filter.id(), config),
                        HeadersIn(config["responseHeaders"])});
  }

  static bool IsFromConfig(const Chain::Link& link) {
    return link.from_config ||
           link.filters->resources.front()->filter().source().kind() == "ConfigFile";
  }

  [[nodiscard]] Authors AuthorsOf(const Chain::Link& link) const {
    if (IsFromConfig(link)) return {kAdministrator};
    if (link.setting == nullptr) return {route_author_};
    Authors authors;
    for (const policy::Merged::Part& part : link.setting->parts) {
      const std::string& ns = part.layer->source.ns;
      if (ns == route_.key.ns) {
        authors.insert(route_author_);
      } else if (!part.layer->from_cluster || IsTrusted(ns, view_)) {
        authors.insert(kAdministrator);
      } else {
        authors.insert(ns);
      }
    }
    return authors;
  }

  // From the link at `position`, which `authors` wrote, or without them from the backend.
  [[nodiscard]] Places HiddenAt(size_t position, std::optional<Authors> authors) const {
    if (authors) authors->erase(kAdministrator);
    Places hidden;
    for (const Secret& secret : secrets_) {
      // A route hides nothing from the owner of its Gateway.
      const bool routes_own =
          secret.owners == Authors{route_author_} && route_author_ != kAdministrator;
      if (authors && (routes_own || std::ranges::includes(secret.owners, *authors))) continue;
      for (const auto& place : secret.places) {
        if (position < secret.position || !secret.replaced.contains(place)) hidden.insert(place);
      }
    }
    return hidden;
  }

  // Such a filter would refuse every request, with nothing in status to say why.
  void CheckNotBlind(const Chain::Link& link) {
    for (const ResourcePtr& resource : link.filters->resources) {
      const v1::Filter& filter = resource->filter();
      if (!policy::IsAuthenticationFilter(filter.id())) continue;
      const Places needed = CredentialsOf(filter.id(), ConfigOf(filter));
      if (needed.empty() || !std::ranges::includes(hidden_, needed)) continue;
      chain_.faults.push_back(
          {link.setting != nullptr ? &link.setting->narrowest() : nullptr,
           link.setting != nullptr ? link.setting->name() : "spec",
           absl::PermissionDeniedError(absl::StrCat(
               "it reads ", needed.begin()->second,
               ", which another namespace's authentication keeps from this one (have that set "
               "forwardCredentials, or use another header)"))});
    }
  }

  void Hide(Places wanted, std::vector<Chain::Link>& out) {
    if (wanted == hidden_) return;
    Node config = model::Map({});
    if (!std::ranges::includes(wanted, hidden_)) {
      model::Set(config, "restore", policy::Bool(true));
      hidden_.clear();
    }
    for (const std::string_view key : {kHeaders, kCookies, kParameters}) {
      std::vector<std::string> names;
      for (const auto& place : wanted) {
        if (place.first == key && !hidden_.contains(place)) names.push_back(place.second);
      }
      if (!names.empty()) model::Set(config, key, policy::Strings(names));
    }
    out.push_back({&CredentialsFilter(config, view_)});
    hidden_ = std::move(wanted);
  }

  const model::Object& route_;
  View& view_;
  Chain& chain_;
  // As they were: the early ones, and then the late.
  std::vector<Chain::Link> links_;
  std::string_view route_author_ = kAdministrator;
  bool by_convention_ = false;
  std::vector<Secret> secrets_;
  // After the links that have been rewritten.
  Places hidden_;
};

}  // namespace

void WithholdCredentials(const model::Object& route, View& view, Chain& chain) {
  Withholder(route, view, chain).Rewrite();
}

}  // namespace cuttle::translate
