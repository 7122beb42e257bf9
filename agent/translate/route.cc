#include "agent/translate/route.h"

#include <algorithm>
#include <map>

#include "absl/hash/hash.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/substitute.h"
#include "agent/translate/backends.h"
#include "agent/translate/gateway.h"
#include "agent/translate/references.h"
#include "agent/translate/rules.h"

namespace cuttle::translate {
namespace {

using model::Kind;
using model::ObjectKey;

// Looking for shadows costs memory for each listener, hostname and match, so it stops here.
constexpr size_t kMaxShadowClaims = 256;

constexpr std::string_view kHostnameConflict = "HostnameConflict";
constexpr std::string_view kSeparateHostnames =
    "Use different hostnames for HTTPRoutes and GRPCRoutes.";

template <typename T>
void SortDistinct(std::vector<T>& items) {
  std::sort(items.begin(), items.end());
  items.erase(std::unique(items.begin(), items.end()), items.end());
}

struct Attachment {
  const ParentListener* listener;
  std::vector<std::string> hostnames;
};

// The route as one Gateway serves it.
struct Variant {
  RulesResult rules;
  Output backends;
  std::set<ObjectKey> policies;
};

class RouteTranslator {
 public:
  RouteTranslator(const model::Object& route, View& view)
      : route_(route), spec_(route.as<model::Route>()), view_(view) {
    result_.status = route.EmptyStatus();
  }

  RouteResult Translate() && {
    for (size_t i = 0; i < spec_.parents.size(); ++i) {
      AddParent(spec_.parents[i], absl::StrCat("spec.parentRefs[", i, "]"));
    }
    if (spec_.parents.empty()) {
      result_.status.notes.emplace_back(
          "spec.parentRefs: the route names no parent, so it is not served. Name a Gateway.");
    }
    for (auto& [key, variant] : variants_) Publish(key.first, key.second, variant);
    SortDistinct(result_.links.listeners);
    SortDistinct(result_.links.policies);
    SortDistinct(result_.links.claims);
    return std::move(result_);
  }

 private:
  void AddParent(const model::ParentRef& ref, const std::string& field) {
    const auto key = model::Ref{ref.group, ref.kind, ref.ns, ref.name}.Resolve(route_.key.ns);
    if (!key || (key->kind != Kind::kGateway && key->kind != Kind::kListenerSet)) return;
    const Parent* parent = view_.FindParent(*key);
    if (parent == nullptr) {
      if (MayBeForeign(*key, view_)) {
        result_.status.foreign_parents.push_back(ref);
      } else if (view_.Get(*key) == nullptr) {
        result_.status.notes.push_back(absl::Substitute(
            "$0: $1 does not exist, so the route is not served there. Create it, or correct the "
            "name.",
            field, key->ToString()));
      }
      return;
    }

    Problems refused;
    Problems shadows;
    const std::vector<Attachment> attachments = Attach(
        {route_, field, "the route is not served there"}, ref, *key, *parent, refused, shadows);
    // References are checked even if no listener takes the route. They are strictest under TLS.
    const bool terminated = std::ranges::any_of(
        attachments, [](const Attachment& a) { return a.listener->terminates_tls; });
    const RulesResult& rules = VariantFor(*parent, terminated).rules;
    if (!rules.invalid.empty() && rules.invalid_rules.size() == spec_.rules.size()) {
      std::ranges::copy(rules.invalid, std::back_inserter(refused));
    }

    for (const Attachment& attachment : attachments) {
      const ParentListener& listener = *attachment.listener;
      Variant& variant = VariantFor(*parent, listener.terminates_tls);
      for (const ObjectKey& policy : variant.policies) {
        result_.links.policies.emplace_back(policy, parent->gateway);
      }
      if (refused.empty()) result_.links.listeners.emplace_back(*key, listener.resource);
      if (listener.published) AddAttachment(attachment, variant.rules.route, shadows);
    }
    result_.status.parents.push_back({ref, Conditions(refused, rules, shadows)});
  }

  // The listeners that take the route. With none, `refused` says how close it came. Those
  // that it loses to another route go in `shadows`.
  std::vector<Attachment> Attach(const Referrer& from, const model::ParentRef& ref,
                                 const ObjectKey& key, const Parent& parent, Problems& refused,
                                 Problems& shadows) {
    std::vector<Attachment> attachments;
    bool named = false;
    bool allowed = false;
    const model::Object* rival = nullptr;
    for (const ParentListener& listener : parent.listeners) {
      if (!ref.section_name.empty() && ref.section_name != listener.name) continue;
      if (ref.port != 0 && ref.port != listener.port) continue;
      named = true;
      if (std::ranges::find(listener.kinds, route_.key.kind) == listener.kinds.end() ||
          !Allows(listener.namespaces, key.ns, route_.key.ns, view_)) {
        continue;
      }
      allowed = true;
      Attachment attachment{&listener};
      for (const std::string& hostname : spec_.hostnames) {
        if (Covers(listener.hostname, hostname) || Covers(hostname, listener.hostname)) {
          attachment.hostnames.push_back(hostname);
        }
      }
      if (attachment.hostnames.empty() && !spec_.hostnames.empty()) continue;
      SortDistinct(attachment.hostnames);
      if (const model::Object* older = ClaimHostnames(attachment)) {
        rival = older;
        shadows.push_back(
            from.Fail(kHostnameConflict,
                      absl::StrCat(older->key.ToString(),
                                   " has one of these hostnames on listener ", listener.name),
                      kSeparateHostnames));
      } else {
        attachments.push_back(std::move(attachment));
      }
    }
    if (attachments.empty()) refused.push_back(Refusal(from, key, named, allowed, rival));
    return attachments;
  }

  Problem Refusal(const Referrer& from, const ObjectKey& parent, bool named, bool allowed,
                  const model::Object* rival) const {
    if (rival != nullptr) {
      return from.Fail(kHostnameConflict,
                       absl::StrCat(rival->key.ToString(), " has one of these hostnames already"),
                       kSeparateHostnames);
    }
    const std::string none = absl::StrCat("no listener of ", parent.ToString());
    if (allowed) {
      return from.Fail("NoMatchingListenerHostname", none + " fits any of the route's hostnames",
                       "Change spec.hostnames, or the listener's hostname.");
    }
    if (named) {
      return from.Fail("NotAllowedByListeners",
                       absl::Substitute("$0 allows $1s from $2", none,
                                        model::InfoOf(route_.key.kind).name, route_.key.ns),
                       "Check the listener's protocol and allowedRoutes.");
    }
    return from.Fail("NoMatchingParent", none + " fits this reference",
                     "Check its sectionName and port, and the parent's status.");
  }

  // An HTTPRoute and a GRPCRoute cannot list hostnames that intersect on one listener. Returns the
  // route of the other kind that has precedence, if there is one.
  const model::Object* ClaimHostnames(const Attachment& attachment) {
    const Kind kind = route_.key.kind;
    if (kind != Kind::kHttpRoute && kind != Kind::kGrpcRoute) return nullptr;
    const Kind other = kind == Kind::kHttpRoute ? Kind::kGrpcRoute : Kind::kHttpRoute;
    const std::string& listener = attachment.listener->resource;
    // A route claims each hostname, and a place under each wildcard that covers it. So a conflict
    // takes a lookup for each label, and no pass over other routes.
    const auto name = [&](std::string_view hostname, Kind of) {
      return absl::HashOf(listener, hostname, of);
    };
    const auto under = [&](std::string_view wildcard, Kind of) {
      return absl::HashOf(name(wildcard, of));
    };
    std::vector<Claim> own;
    std::vector<Claim> rivals;
    for (const std::string& hostname : attachment.hostnames) {
      own.push_back(name(hostname, kind));
      rivals.push_back(name(hostname, other));
      const bool is_wildcard = hostname.starts_with('*');
      if (is_wildcard) rivals.push_back(under(hostname, other));
      for (size_t dot = hostname.find('.', is_wildcard ? 2 : 0); dot != std::string::npos;
           dot = hostname.find('.', dot + 1)) {
        const std::string wildcard = "*" + hostname.substr(dot);
        own.push_back(under(wildcard, kind));
        rivals.push_back(name(wildcard, other));
      }
    }
    for (const Claim claim : rivals) {
      if (const auto* older = OlderClaimant(claim)) return older;
    }
    result_.links.claims.insert(result_.links.claims.end(), own.begin(), own.end());
    return nullptr;
  }

  const model::Object* OlderClaimant(Claim claim) {
    const model::Object* first = view_.FirstClaimant(claim);
    return first != nullptr && first->key != route_.key && model::Precedes(*first, route_)
               ? first
               : nullptr;
  }

  Variant& VariantFor(const Parent& parent, bool terminated) {
    const Kind kind = route_.key.kind;
    const bool opaque =
        kind == Kind::kTlsRoute ? !terminated : kind == Kind::kTcpRoute || kind == Kind::kUdpRoute;
    const auto [entry, added] = variants_.try_emplace({parent.gateway, opaque});
    if (added) {
      BackendResolver backends(parent, opaque, view_);
      entry->second.rules = TranslateRules(route_, backends);
      entry->second.backends = std::move(backends.output());
      entry->second.policies = backends.policies();
    }
    return entry->second;
  }

  void AddAttachment(const Attachment& attachment, v1::Route& route, Problems& shadows) {
    const std::string& listener = attachment.listener->resource;
    if (std::ranges::none_of(route.attachments(),
                             [&](const v1::Attachment& a) { return a.listener() == listener; })) {
      v1::Attachment& added = *route.add_attachments();
      added.set_listener(listener);
      for (const std::string& hostname : attachment.hostnames) added.add_hostnames(hostname);
    }
    if (attachment.hostnames.empty()) FindShadows(listener, "", route, shadows);
    for (const std::string& hostname : attachment.hostnames) {
      FindShadows(listener, hostname, route, shadows);
    }
  }

  // Finds the routes with precedence that have one of this route's very matches.
  void FindShadows(const std::string& listener, const std::string& hostname, const v1::Route& route,
                   Problems& shadows) {
    if (shadow_claims_ >= kMaxShadowClaims) return;
    const auto claim = [&](const std::string& match) {
      if (++shadow_claims_ > kMaxShadowClaims) return;
      const Claim id = result_.links.claims.emplace_back(absl::HashOf(listener, hostname, match));
      const model::Object* winner = OlderClaimant(id);
      if (winner == nullptr) return;
      const Problem problem{
          "IdenticalMatch",
          absl::Substitute("spec.rules: $0 comes first with an identical match$1, so it gets "
                           "that traffic. Change or remove one of the two.",
                           winner->key.ToString(), hostname.empty() ? "" : " for " + hostname)};
      if (std::ranges::find(shadows, problem) == shadows.end()) shadows.push_back(problem);
    };
    for (const v1::Rule& rule : route.rules()) {
      if (rule.matches().empty()) claim("");
      for (const v1::Match& match : rule.matches()) claim(match.SerializeAsString());
    }
  }

  static std::vector<model::Condition> Conditions(const Problems& refused, const RulesResult& rules,
                                                  const Problems& shadows) {
    std::vector<model::Condition> conditions = {Verdict(kAccepted, refused),
                                                Verdict(kResolvedRefs, rules.unresolved)};
    if (!refused.empty()) return conditions;
    if (!rules.invalid.empty()) {
      Problems dropped = rules.invalid;
      // The specification fixes how this message begins.
      dropped.insert(
          dropped.begin(),
          {"UnsupportedValue",
           absl::StrCat("Dropped Rule ", absl::StrJoin(rules.invalid_rules, ", "), ":")});
      conditions.push_back(Report(kPartiallyInvalid, true, dropped));
    }
    if (!shadows.empty()) conditions.push_back(Report(kShadowed, true, shadows));
    return conditions;
  }

  void Publish(const ObjectKey& gateway, bool opaque, Variant& variant) {
    v1::Route& route = variant.rules.route;
    if (route.attachments().empty() || route.rules().empty()) return;
    SetSource(route_.key, *route.mutable_source());
    route.set_origin(v1::Route::ORIGIN_GATEWAY_API);
    route.set_created(route_.created);

    Output& output = result_.output;
    v1::Resource& resource = output.resources.emplace_back();
    resource.set_name(absl::StrCat(
        model::InfoOf(route_.key.kind).name, "/", route_.key.Path(), "@", gateway.Path(),
        route_.key.kind == Kind::kTlsRoute && !opaque ? "/terminated" : ""));
    *resource.mutable_route() = std::move(route);
    std::ranges::move(variant.backends.resources, std::back_inserter(output.resources));
    std::ranges::move(variant.backends.needs, std::back_inserter(output.needs));
  }

  const model::Object& route_;
  const model::Route& spec_;
  View& view_;
  // By Gateway, and by whether the traffic is opaque.
  std::map<std::pair<ObjectKey, bool>, Variant> variants_;
  size_t shadow_claims_ = 0;
  RouteResult result_;
};

}  // namespace

RouteResult TranslateRoute(const model::Object& route, View& view) {
  return RouteTranslator(route, view).Translate();
}

}  // namespace cuttle::translate
