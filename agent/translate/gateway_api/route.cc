#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/substitute.h"
#include "agent/model/static_config.h"
#include "agent/translate/core/routes/lower.h"
#include "agent/translate/core/routes/virtual_gateway.h"
#include "agent/translate/gateway_api/gateway_api.h"
#include "agent/translate/gateway_api/rules.h"

namespace cuttle::translate::gateway_api {
namespace {

using model::Kind;
using model::ObjectKey;

constexpr std::string_view kUnsupportedValue = "UnsupportedValue";

Traffic TrafficOf(Kind kind) {
  switch (kind) {
    case Kind::kGrpcRoute:
      return Traffic::kGrpc;
    case Kind::kTlsRoute:
      return Traffic::kTls;
    case Kind::kTcpRoute:
      return Traffic::kTcp;
    case Kind::kUdpRoute:
      return Traffic::kUdp;
    default:
      return Traffic::kHttp;
  }
}

class RouteBuilder {
 public:
  RouteBuilder(const model::Object& route, View& view)
      : route_(route),
        spec_(route.as<model::Route>()),
        view_(view),
        status_(route.EmptyStatus()),
        form_{.object = route,
              .traffic = TrafficOf(route.key.kind),
              .origin = v1::Route::ORIGIN_GATEWAY_API,
              .matches_field = "spec.rules"} {}

  RouteResult Translate() && {
    for (size_t i = 0; i < spec_.parents.size(); ++i) {
      AddParent(spec_.parents[i], absl::StrCat("spec.parentRefs[", i, "]"));
    }
    if (spec_.use_default_gateways) {
      AddDefaultGateways();
    } else if (spec_.parents.empty()) {
      status_.notes.emplace_back(
          "spec.parentRefs: the route names no parent, so it is not served. Name a Gateway.");
    }
    // Another controller's route makes us read nothing.
    if (!parents_.empty()) AddRules(view_, form_);
    RouteResult result;
    std::vector<Findings> findings = LowerRoute(form_, view_, result);
    for (size_t i = 0; i < parents_.size(); ++i) ReportParent(i, findings[i], result.links);
    result.status = std::move(status_);
    return result;
  }

 private:
  // One of ours that the route names. Each has a group of attachments in the form.
  struct NamedParent {
    model::ParentRef ref;
    Problems refused;
  };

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
    form_.attachments.push_back(
        Attach({route_, field, "the route is not served there"}, ref, *key, *parent, refused));
    parents_.push_back({ref, std::move(refused)});
  }

  // Those of its own namespace, and the administrator's. A tenant's Gateway could otherwise take
  // every namespace's routes, and their Secrets and backends with them, just by saying so.
  std::vector<model::ObjectPtr> FindDefaultGateways() {
    std::vector<std::string> namespaces = view_.config().trust.trusted_namespaces;
    Append({"", route_.key.ns, view_.options().own_namespace}, namespaces);
    SortDistinct(namespaces);
    std::vector<model::ObjectPtr> gateways;
    for (const std::string& ns : namespaces) {
      std::ranges::copy(view_.DefaultGatewaysIn(ns), std::back_inserter(gateways));
    }
    return gateways;
  }

  void AddDefaultGateways() {
    for (const model::ObjectPtr& gateway : FindDefaultGateways()) {
      const ObjectKey& key = gateway->key;
      const auto names_it = [&](const model::ParentRef& ref) {
        return model::Ref{ref.group, ref.kind, ref.ns, ref.name}.Resolve(route_.key.ns) == key;
      };
      if (std::ranges::any_of(spec_.parents, names_it)) continue;
      const model::ParentRef ref{std::string(model::kGatewayGroup), "Gateway", key.ns, key.name};
      AddParent(ref, "spec.useDefaultGateways");
      // One that does not take it is no parent of it.
      if (!parents_.empty() && parents_.back().ref == ref && !parents_.back().refused.empty()) {
        parents_.pop_back();
        form_.attachments.pop_back();
      }
    }
    if (parents_.empty() && spec_.parents.empty() && status_.foreign_parents.empty()) {
      status_.notes.emplace_back(
          "spec.useDefaultGateways: no default Gateway takes the route, so it is not served. Name "
          "a Gateway in parentRefs.");
    }
  }

  void ReportParent(size_t index, Findings& findings, RouteLinks& links) {
    auto& [ref, refused] = parents_[index];
    for (Problem& problem : findings.invalid) problem.reason = kUnsupportedValue;
    if (findings.invalid_rules.size() == spec_.rules.size()) Append(findings.invalid, refused);
    for (const Attachment& attachment : form_.attachments[index]) {
      if (refused.empty()) links.AddListener(*attachment.listener);
    }
    status_.parents.push_back({ref, Conditions(refused, findings)});
  }

  // The listeners that take the route. With none, `refused` says how close it came.
  std::vector<Attachment> Attach(const Referrer& from, const model::ParentRef& ref,
                                 const ObjectKey& key, const Parent& parent, Problems& refused) {
    std::vector<Attachment> attachments;
    bool named = false;
    bool allowed = false;
    for (const ParentListener& listener : parent.listeners) {
      if (!ref.section_name.empty() && ref.section_name != listener.name) continue;
      if (ref.port != 0 && ref.port != listener.port) continue;
      named = true;
      if (!Admits(listener, route_, view_)) continue;
      allowed = true;
      for (const std::string& hostname : Intersect(spec_.hostnames, listener)) {
        attachments.push_back({&parent, &listener, hostname, VirtualGatewayOf(hostname, listener)});
      }
    }
    if (!attachments.empty()) return attachments;
    refused.push_back(Refusal(from, key, named, allowed));
    return {{&parent}};
  }

  const model::Object* VirtualGatewayOf(const std::string& hostname,
                                        const ParentListener& listener) {
    if (!CarriesRequests(form_.traffic)) return nullptr;
    // The route is for no more hosts than its listener.
    const bool narrowed = Covers(hostname, listener.hostname);
    return FindVirtualGateway(route_, narrowed ? listener.hostname : hostname, view_);
  }

  Problem Refusal(const Referrer& from, const ObjectKey& parent, bool named, bool allowed) const {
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
          {std::string(kUnsupportedValue),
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
  RouteForm form_;
  std::vector<NamedParent> parents_;
};

}  // namespace

RouteResult TranslateRoute(const model::Object& route, View& view) {
  return RouteBuilder(route, view).Translate();
}

}  // namespace cuttle::translate::gateway_api
