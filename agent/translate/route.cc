#include "agent/translate/route.h"

#include <algorithm>
#include <utility>

#include "absl/hash/hash.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/substitute.h"
#include "agent/translate/gateway.h"
#include "agent/translate/references.h"
#include "agent/translate/variants.h"

namespace cuttle::translate {
namespace {

using model::Kind;
using model::ObjectKey;

constexpr std::string_view kHostnameConflict = "HostnameConflict";
constexpr std::string_view kSeparateHostnames =
    "Use different hostnames for HTTPRoutes and GRPCRoutes.";

struct Attachment {
  const ParentListener* listener;
  std::vector<std::string> hostnames;
};

class RouteTranslator {
 public:
  RouteTranslator(const model::Object& route, View& view)
      : route_(route),
        spec_(route.as<model::Route>()),
        view_(view),
        status_(route.EmptyStatus()),
        variants_(route, view, result_) {}

  RouteResult Translate() && {
    for (size_t i = 0; i < spec_.parents.size(); ++i) {
      AddParent(spec_.parents[i], absl::StrCat("spec.parentRefs[", i, "]"));
    }
    if (spec_.parents.empty()) {
      status_.notes.emplace_back(
          "spec.parentRefs: the route names no parent, so it is not served. Name a Gateway.");
    }
    variants_.Publish();
    result_.status = std::move(status_);
    return std::move(result_);
  }

 private:
  void AddParent(const model::ParentRef& ref, const std::string& field) {
    const auto key = model::Ref{ref.group, ref.kind, ref.ns, ref.name}.Resolve(route_.key.ns);
    if (!key || (key->kind != Kind::kGateway && key->kind != Kind::kListenerSet)) return;
    const Parent* parent = view_.FindParent(*key);
    if (parent == nullptr) {
      if (MayBeForeign(*key, view_)) {
        status_.foreign_parents.push_back(ref);
      } else if (view_.Get(*key) == nullptr) {
        status_.notes.push_back(absl::Substitute(
            "$0: $1 does not exist, so the route is not served there. Create it, or correct the "
            "name.",
            field, key->ToString()));
      }
      return;
    }

    Problems refused;
    Findings findings;
    const std::vector<Attachment> attachments =
        Attach({route_, field, "the route is not served there"}, ref, *key, *parent, refused,
               findings.shadows);
    if (attachments.empty()) variants_.Check(*parent, findings);
    for (const auto& [listener, hostnames] : attachments) {
      variants_.Attach(*parent, *listener, hostnames, /*named=*/nullptr, findings);
    }
    if (!findings.invalid.empty() && findings.invalid_rules.size() == spec_.rules.size()) {
      std::ranges::copy(findings.invalid, std::back_inserter(refused));
    }
    for (const Attachment& attachment : attachments) {
      if (refused.empty())
        result_.links.listeners.emplace_back(*key, attachment.listener->resource);
    }
    status_.parents.push_back({ref, Conditions(refused, findings)});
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
      if (!Admits(listener, route_, view_)) continue;
      allowed = true;
      Attachment attachment{&listener, Intersect(spec_.hostnames, listener)};
      if (attachment.hostnames.empty() && !spec_.hostnames.empty()) continue;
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
      if (const auto* older = variants_.Rival(claim)) return older;
    }
    result_.links.claims.insert(result_.links.claims.end(), own.begin(), own.end());
    return nullptr;
  }

  static std::vector<model::Condition> Conditions(const Problems& refused,
                                                  const Findings& findings) {
    std::vector<model::Condition> conditions = {Verdict(kAccepted, refused),
                                                Verdict(kResolvedRefs, findings.unresolved)};
    if (!refused.empty()) return conditions;
    if (!findings.invalid.empty()) {
      Problems dropped = findings.invalid;
      // The specification fixes how this message begins.
      dropped.insert(
          dropped.begin(),
          {"UnsupportedValue",
           absl::StrCat("Dropped Rule ", absl::StrJoin(findings.invalid_rules, ", "), ":")});
      conditions.push_back(Report(kPartiallyInvalid, true, dropped));
    }
    AddIfAny(kDegraded, findings.degraded, conditions);
    AddIfAny(kShadowed, findings.shadows, conditions);
    return conditions;
  }

  const model::Object& route_;
  const model::Route& spec_;
  View& view_;
  model::Status status_;
  RouteResult result_;
  Variants variants_;
};

}  // namespace

RouteResult TranslateRoute(const model::Object& route, View& view) {
  return RouteTranslator(route, view).Translate();
}

}  // namespace cuttle::translate
