#include "agent/translate/core/routes/credentials.h"

#include <algorithm>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "agent/model/compose.h"
#include "agent/policy/settings.h"
#include "agent/translate/core/policies/filters.h"
#include "agent/translate/core/trust.h"
#include "cuttle/v1/snapshot.pb.h"

namespace cuttle::translate {
namespace {

using model::Node;
using policy::Access;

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

Places HeadersIn(const Node& list) {
  Places places;
  for (const Node& name : list.children) places.emplace(kHeaders, absl::AsciiStrToLower(name.text));
  return places;
}

// Where an authentication filter looks for credentials.
Places CredentialsOf(const policy::SettingInfo& filter, const Node& config) {
  Places places;
  const auto add = [&](std::string_view kind, const std::string& name) {
    if (!name.empty()) places.emplace(kind, kind == kHeaders ? absl::AsciiStrToLower(name) : name);
  };
  add(kHeaders, filter.credential_header);
  policy::ForEachField(filter, config,
                       [&](const policy::FieldInfo& field, const Node& value, const auto&) {
                         if (field.carries.empty()) return;
                         const Node& names = value.is_null() ? field.default_value : value;
                         add(field.carries, names.text);
                         for (const Node& name : names.children) add(field.carries, name.text);
                       });
  if (filter.name != "forwardAuth") return places;

  if (places.erase({kHeaders, "*"}) > 0) {
    places.insert({{kHeaders, "authorization"}, {kHeaders, "cookie"}});
  }
  // Its service is sent more than credentials.
  if (!config["sessionCookies"].is_null()) places.erase({kHeaders, "cookie"});
  std::erase_if(places, [](const auto& place) {
    return place.first == kHeaders && (place.second.starts_with("x-forwarded-") ||
                                       std::ranges::count(kDescriptiveHeaders, place.second) > 0);
  });
  return places;
}

// What an ExternalAuth's service is sent though its config does not name it: always Authorization,
// and over gRPC every header unless some are listed.
Places UnlistedCredentialsOf(const Node& config) {
  const std::string& protocol = config["protocol"].text;
  const bool gets_all = protocol == "grpc" && config["requestHeaders"].children.empty();
  Places places;
  if (gets_all || protocol == "http") places.emplace(kHeaders, "authorization");
  if (gets_all) places.emplace(kHeaders, "cookie");
  return places;
}

class CredentialHider {
 public:
  // `later` runs after `chain`, and is not rewritten. `any_backend`: requests may go to any
  // namespace.
  CredentialHider(const model::Object& route, View& view, Chain& chain, const Chain& later = {},
                  bool any_backend = false)
      : route_(route),
        view_(view),
        chain_(chain),
        own_links_(chain.early.size() + chain.late.size()),
        chosen_backends_(any_backend) {
    // The config file's routes have no namespace, which is kAdministrator too.
    if (!IsTrusted(route.key.ns, view)) route_author_ = route.key.ns;
    for (const auto* links :
         {&std::as_const(chain).early, &std::as_const(chain).late, &later.early, &later.late}) {
      Append(*links, links_);
    }
    for (const Chain::Link& link : links_) {
      for (const ResourcePtr& resource : link.filters->resources) {
        const policy::SettingInfo* info = policy::FindFilter(resource->filter().id());
        chosen_backends_ |= info != nullptr && info->chooses_backend;
      }
    }
    for (size_t i = 0; i < links_.size(); ++i) {
      for (const ResourcePtr& resource : links_[i].filters->resources) {
        AddAuthentication(resource->filter(), i);
      }
    }
  }

  void Rewrite() && {
    if (to_hide_.empty()) return;
    const size_t early = std::exchange(chain_.early, {}).size();
    chain_.late.clear();
    for (size_t i = 0; i < own_links_; ++i) {
      std::vector<Chain::Link>& out = i < early ? chain_.early : chain_.late;
      Access access = Access::kNone;
      for (const ResourcePtr& resource : links_[i].filters->resources) {
        const v1::Filter& filter = resource->filter();
        access = std::max(access, policy::TraitsOf(filter.id(), filter.config()).access);
      }
      if (access == Access::kReads) Hide({}, out);
      if (access == Access::kMayDisclose) {
        Hide(HiddenAt(i, AuthorsOf(links_[i])), out);
        CheckCanAuthenticate(i);
      }
      out.push_back(links_[i]);
    }
    std::erase_if(to_hide_,
                  [this](const Credentials& some) { return some.position >= own_links_; });
    Hide(HiddenAt(own_links_, std::nullopt), chain_.late);
  }

  [[nodiscard]] Places HiddenFrom(std::string_view ns) const { return HiddenAt(0, Authors{ns}); }

 private:
  // The credentials of one filter, which the backend must not get.
  struct Credentials {
    size_t position;
    Authors owners;
    Places places;
    // The headers that the filter's service sets for the backend, in place of the client's.
    Places replaced;
  };

  void AddAuthentication(const v1::Filter& filter, size_t position) {
    if (!policy::IsAuthenticationFilter(filter.id())) return;
    const Chain::Link& link = links_[position];
    const Node config = model::ParseJson(filter.config()).value_or(Node());
    Places places = CredentialsOf(*policy::FindFilter(filter.id()), config);
    needed_.emplace_back(position, places);
    Authors owners = AuthorsOf(link);
    const bool own_route = route_author_ == kAdministrator || owners == Authors{route_author_} ||
                           (IsFromConfig(link) && IsTrusted(route_, view_));
    // A filter may choose a backend in any namespace. Each may see a token that it has issued
    // itself.
    const bool own = own_route && (!chosen_backends_ || !config["tenant"].is_null());
    const Node& forward = config["forwardCredentials"];
    if (forward.is_null() ? own : forward.is_true()) return;
    places.merge(UnlistedCredentialsOf(config));
    to_hide_.push_back({position, std::move(owners), places, HeadersIn(config["responseHeaders"])});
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

  // What to hide from the link at `position`, which `authors` configured, or without them from the
  // backend.
  [[nodiscard]] Places HiddenAt(size_t position, std::optional<Authors> authors) const {
    if (authors) authors->erase(kAdministrator);
    Places hidden;
    for (const Credentials& credentials : to_hide_) {
      // A route hides nothing from the owner of its Gateway.
      const bool routes_own =
          credentials.owners == Authors{route_author_} && route_author_ != kAdministrator;
      if (authors && (routes_own || std::ranges::includes(credentials.owners, *authors))) continue;
      for (const auto& place : credentials.places) {
        if (position < credentials.position || !credentials.replaced.contains(place)) {
          hidden.insert(place);
        }
      }
    }
    return hidden;
  }

  // A filter from which all of its credentials are hidden would refuse every request, with nothing
  // in status to say why.
  void CheckCanAuthenticate(size_t position) {
    const Chain::Link& link = links_[position];
    for (const auto& [at, needed] : needed_) {
      if (at != position || needed.empty() || !std::ranges::includes(hidden_, needed)) continue;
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
      model::Set(config, "restore", model::Bool(true));
      hidden_.clear();
    }
    for (const std::string_view key : {kHeaders, kCookies, kParameters}) {
      std::vector<std::string> names;
      for (const auto& place : wanted) {
        if (place.first == key && !hidden_.contains(place)) names.push_back(place.second);
      }
      if (!names.empty()) model::Set(config, key, model::StringList(names));
    }
    out.push_back({&CredentialsFilter(config, view_)});
    hidden_ = std::move(wanted);
  }

  const model::Object& route_;
  View& view_;
  Chain& chain_;
  // As they were: the early ones, and then the late.
  std::vector<Chain::Link> links_;
  // How many of them are the chain's.
  size_t own_links_;
  std::string_view route_author_ = kAdministrator;
  bool chosen_backends_;
  std::vector<Credentials> to_hide_;
  // What each authentication filter reads, after the position of its link.
  std::vector<std::pair<size_t, Places>> needed_;
  // After the links that have been rewritten.
  Places hidden_;
};

}  // namespace

void WithholdCredentials(const model::Object& route, View& view, Chain& chain) {
  CredentialHider(route, view, chain).Rewrite();
}

void WithholdBeforeRouting(const model::Object& owner, const Chain& later, bool shared, View& view,
                           Chain& chain) {
  CredentialHider(owner, view, chain, later, shared).Rewrite();
}

Withheld WithheldFrom(std::string_view ns, const model::Object& owner, const Chain& later,
                      View& view) {
  Chain none;
  Withheld withheld;
  for (const auto& [kind, name] :
       CredentialHider(owner, view, none, later, /*any_backend=*/true).HiddenFrom(ns)) {
    withheld.query |= kind == kParameters;
    if (kind != kParameters) withheld.headers.insert(kind == kCookies ? "cookie" : name);
  }
  return withheld;
}

}  // namespace cuttle::translate
