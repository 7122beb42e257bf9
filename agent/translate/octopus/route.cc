#include <algorithm>
#include <utility>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/substitute.h"
#include "agent/policy/config_filters.h"
#include "agent/translate/core/routes/lower.h"
#include "agent/translate/core/routes/virtual_gateway.h"
#include "agent/translate/core/trust.h"
#include "agent/translate/octopus/octopus.h"
#include "agent/translate/octopus/rules.h"

namespace cuttle::translate::octopus {
namespace {

using model::Kind;

constexpr std::string_view kNoMatchingParent = "NoMatchingParent";
constexpr std::string_view kNotAllowed = "NotAllowedByListeners";
constexpr std::string_view kNoMatchingHostname = "NoMatchingListenerHostname";

v1::Retry DefaultRetry() {
  v1::Retry retry;
  retry.set_attempts(3);
  for (const uint32_t status : {408, 429, 502, 503, 504}) retry.add_statuses(status);
  return retry;
}

RouteAuth AuthOf(const model::PathRoute& route, View& view) {
  return {.skip = route.skip_auth,
          .requirements = policy::RequirementFilters(view.config().auth, route),
          .requirements_field = route.authz_rule.empty() ? "spec" : "spec.authzRule",
          .upstream = route.upstream,
          .metadata = route.metadata};
}

class RouteBuilder {
 public:
  RouteBuilder(const model::Object& route, View& view)
      : route_(route),
        spec_(route.as<model::OctopusRoute>()),
        in_config_file_(route.key.kind == Kind::kStaticRoute),
        view_(view) {
    if (spec_.convention) hostnames_.push_back("*." + spec_.convention->base_domain);
  }

  RouteResult Translate() && {
    // A convention without a base domain has no hosts, and so is attached nowhere.
    if (!spec_.convention || !spec_.convention->base_domain.empty()) AddParents();
    const bool served = !attachments_.empty();
    const Parent nowhere{.gateway = EdgeKey()};
    if (!served) attachments_.push_back({&nowhere});
    Findings findings = std::move(LowerRoute(MakeForm(), view_, result_).front());
    Append(refused_, served ? findings.unresolved : findings.invalid);
    // If only another installation serves it, that one writes its status.
    if (served || !refused_.empty() || !foreign_) result_.status = Status(findings);
    return std::move(result_);
  }

 private:
  RouteForm MakeForm() {
    RouteForm form{
        .object = route_,
        .origin = in_config_file_ ? v1::Route::ORIGIN_CONFIG_FILE : v1::Route::ORIGIN_OCTOPUS_ROUTE,
        .priority = spec_.route.priority,
        .attachments = {attachments_},
        .matches_field = "spec.path",
        .error_style = v1::Route::ERROR_STYLE_GENERIC,
        .auth = AuthOf(spec_.route, view_),
        .implicit_defaults = true,
        .default_retry = DefaultRetry(),
        // The administrator's routes are on a tenant's listener only because it shares their port.
        .only_trusted_policies = in_config_file_,
        .owns_config_faults = true};
    form.rules.push_back(MakeRule(route_, /*dedicated=*/false, view_));
    const auto is_dedicated = [](const Attachment& a) { return a.parent->dedicated; };
    if (spec_.convention && std::ranges::any_of(attachments_, is_dedicated)) {
      form.dedicated_rules.push_back(MakeRule(route_, /*dedicated=*/true, view_));
    }
    return form;
  }

  // If `gateway` is null, each hostname gets the OctopusGateway that has it.
  void Attach(const Parent& parent, const ParentListener& listener,
              const std::vector<std::string>& hostnames, const model::Object* gateway) {
    for (const std::string& hostname : hostnames) {
      attachments_.push_back(
          {&parent, &listener, hostname,
           gateway != nullptr ? gateway : FindVirtualGateway(route_, hostname, view_)});
    }
  }

  void AddParents() {
    for (size_t i = 0; i < spec_.parents.size(); ++i) {
      AddParent({route_, absl::StrCat("spec.parentRefs[", i, "]"), "the route is not served there"},
                spec_.parents[i]);
    }
    if (spec_.parents.empty()) {
      AddVirtual({route_, "spec.parentRefs", "the route is not served"},
                 FindVirtualGateway(route_, hostnames_.empty() ? "" : hostnames_[0], view_),
                 hostnames_);
    }
  }

  void AddParent(const Referrer& from, const std::string& name) {
    const model::Object* parent = FindParent(name);
    if (parent == nullptr && MayBeForeign(name)) {
      foreign_ = true;
    } else if (parent == nullptr) {
      refused_.push_back(from.Fail(
          kNoMatchingParent, absl::StrCat("no OctopusGateway or Gateway is named ", name),
          absl::StrCat("Create it or correct the name. ",
                       absl::StrContains(name, '/')
                           ? "An OctopusGateway of another namespace counts only if that is one of "
                             "kubernetes.trusted_namespaces."
                           : absl::StrCat("A bare name means this namespace or one of "
                                          "kubernetes.trusted_namespaces. For a Gateway of any "
                                          "other, write NAMESPACE/",
                                          name, "."))));
    } else if (parent->key.kind == Kind::kOctopusGateway) {
      AddNamedVirtual(from, *parent);
    } else if (const Parent* ours = view_.FindParent(parent->key)) {
      AddListeners(from, *ours, parent->key.ToString(), hostnames_, nullptr,
                   /*chosen=*/name.find('/') != std::string::npos);
    } else {
      foreign_ = true;
    }
  }

  // Another installation may trust that Gateway's namespace, and then writes the route's status.
  bool MayBeForeign(const std::string& name) {
    return std::ranges::any_of(view_.Named(Kind::kGateway, name), [&](const model::ObjectPtr& g) {
      return view_.FindParent(g->key) == nullptr;
    });
  }

  // "namespace/name" leaves no choice. A bare name means the route's own namespace and then the
  // administrator's, and never another tenant's, who could choose that name to get the route.
  const model::Object* FindParent(const std::string& written) {
    const size_t slash = written.find('/');
    const std::string name = written.substr(slash + 1);
    const model::Object* best = nullptr;
    int best_rank = 0;
    for (const Kind kind : {Kind::kOctopusGateway, Kind::kGateway}) {
      for (const model::ObjectPtr& candidate : view_.Named(kind, name)) {
        const bool meant = slash != std::string::npos
                               ? candidate->key.ns == written.substr(0, slash)
                               : candidate->key.ns == route_.key.ns || IsTrusted(*candidate, view_);
        if (!meant) continue;
        if (const int rank = Rank(*candidate); rank > best_rank) {
          best = candidate.get();
          best_rank = rank;
        }
      }
    }
    return best;
  }

  // Zero if it cannot be the route's parent.
  int Rank(const model::Object& candidate) {
    if (candidate.key.ns == route_.key.ns) return 3;
    if (candidate.key.kind == Kind::kOctopusGateway) return IsTrusted(candidate, view_) ? 2 : 0;
    const Parent* parent = view_.FindParent(candidate.key);
    const auto admits = [&](const ParentListener& l) { return Admits(l, route_, view_); };
    return parent != nullptr && std::ranges::any_of(parent->listeners, admits) ? 2 : 1;
  }

  void AddNamedVirtual(const Referrer& from, const model::Object& gateway) {
    const std::vector<std::string>& theirs = gateway.as<model::OctopusGateway>().hostnames;
    if (theirs.empty() || hostnames_.empty()) {
      return AddVirtual(from, &gateway, theirs.empty() ? hostnames_ : theirs);
    }
    std::vector<std::string> common;
    for (const std::string& hostname : theirs) {
      if (Covers(hostname, hostnames_[0])) return AddVirtual(from, &gateway, hostnames_);
      if (Covers(hostnames_[0], hostname)) common.push_back(hostname);
    }
    if (!common.empty()) return AddVirtual(from, &gateway, common);
    refused_.push_back(
        from.Fail(kNoMatchingHostname,
                  absl::StrCat(gateway.key.ToString(), " has no host under ", hostnames_[0]),
                  "Change its hostnames, or the convention's baseDomain."));
  }

  // Serves the route on the proxies of a dedicated `gateway`, and otherwise on the edge.
  void AddVirtual(const Referrer& from, const model::Object* gateway,
                  const std::vector<std::string>& hostnames) {
    if (gateway != nullptr && gateway->as<model::OctopusGateway>().dedicated) {
      AddDedicated(from, *gateway, hostnames);
    } else if (const Parent* edge = view_.FindParent(EdgeKey()); edge == nullptr) {
      refused_.push_back(from.Fail(kNoMatchingParent,
                                   "it names no Gateway, and the config file has no gateway.listen",
                                   "Add either."));
    } else if (!MayUseEdge(route_, view_)) {
      RefuseNamespace(from);
    } else {
      AddListeners(from, *edge, "the port of gateway.listen", hostnames, gateway, /*chosen=*/false);
    }
  }

  void AddDedicated(const Referrer& from, const model::Object& gateway,
                    const std::vector<std::string>& hostnames) {
    const Parent* parent = view_.FindParent(gateway.key);
    if (parent == nullptr) {
      refused_.push_back(from.Fail(
          kNoMatchingParent,
          absl::StrCat(gateway.key.ToString(), " is dedicated, and no operator gives it proxies"),
          "Install the operator, or give it isolation: shared."));
      return;
    }
    // It has no allowedRoutes, and its one table is shared just as the edge's is.
    if (gateway.key.ns != route_.key.ns && !IsTrusted(route_, view_) &&
        !MayUseEdge(route_, view_)) {
      return RefuseNamespace(from);
    }
    for (const ParentListener& listener : parent->listeners) {
      Attach(*parent, listener, hostnames.empty() ? std::vector<std::string>{""} : hostnames,
             &gateway);
    }
  }

  void RefuseNamespace(const Referrer& from) {
    refused_.push_back(from.Fail(
        kNotAllowed, absl::StrCat(route_.key.ns, " is not one of kubernetes.edge_namespaces"),
        "Name a Gateway that allows this namespace, or ask the administrator to add it to that "
        "list."));
  }

  // `chosen`: the route has named this very parent, and so accepts its policies.
  void AddListeners(const Referrer& from, const Parent& parent, std::string_view place,
                    const std::vector<std::string>& hostnames, const model::Object* gateway,
                    bool chosen) {
    const size_t refusals = refused_.size();
    bool allowed = false;
    bool attached = false;
    for (const ParentListener& listener : parent.listeners) {
      if (!in_config_file_ && !Admits(listener, route_, view_)) continue;
      allowed = true;
      const std::vector<std::string> common = Intersect(hostnames, listener);
      if (common.empty()) continue;
      // On the edge a listener may be a Gateway's, whose policies then hold.
      const Parent& owner =
          listener.owner == EdgeKey() ? parent : *view_.FindParent(listener.owner);
      if (!chosen && HasOtherTenantsPolicy(owner, listener)) {
        AddDistinct(
            from.Fail(kNotAllowed,
                      absl::StrCat(owner.gateway.ToString(),
                                   " has policies of another tenant's on listener ", listener.name),
                      absl::StrCat("To accept them, name it as ", owner.gateway.Path(), ".")),
            refused_);
        continue;
      }
      attached = true;
      Attach(owner, listener, common, gateway);
      if (parent.gateway != EdgeKey()) result_.links.AddListener(listener);
    }
    if (attached || refused_.size() > refusals) return;
    refused_.push_back(
        allowed ? from.Fail(kNoMatchingHostname,
                            absl::StrCat("no listener of ", place, " fits the route's hosts"),
                            "Change the listener's hostname.")
                : from.Fail(kNotAllowed,
                            absl::Substitute("no listener of $0 allows OctopusRoutes from $1",
                                             place, route_.key.ns),
                            "Check the listener's protocol and allowedRoutes."));
  }

  // Such a policy could switch off the route's authentication, and serving the route without it
  // would open a way around it. The config file's routes are served, and do without.
  bool HasOtherTenantsPolicy(const Parent& parent, const ParentListener& listener) {
    if (in_config_file_) return false;
    for (const model::ObjectKey& place : {parent.gateway, listener.owner}) {
      if (place.ns == route_.key.ns || IsTrusted(place.ns, view_)) continue;
      const auto covers = [&](const policy::Target& target) {
        return target.key == place && (target.section.empty() || target.section == listener.name);
      };
      for (const Policy* policy : view_.PoliciesOn(place)) {
        if (policy->layers.front().from_cluster && std::ranges::any_of(policy->targets, covers)) {
          return true;
        }
      }
    }
    return false;
  }

  // All is well if there is only Accepted, as in Octopus.
  [[nodiscard]] model::Status Status(const Findings& findings) const {
    model::Status status = route_.EmptyStatus();
    status.conditions = {Verdict(kAccepted, findings.invalid)};
    if (!findings.unresolved.empty()) {
      status.conditions.push_back(Verdict(kResolvedRefs, findings.unresolved));
    }
    AddIfAny(kDegraded, findings.degraded, status.conditions);
    AddIfAny(kShadowed, findings.shadows, status.conditions);
    return status;
  }

  const model::Object& route_;
  const model::OctopusRoute& spec_;
  bool in_config_file_;
  View& view_;
  RouteResult result_;
  // None for every host, or its convention's one.
  std::vector<std::string> hostnames_;
  std::vector<Attachment> attachments_;
  Problems refused_;
  bool foreign_ = false;
};

}  // namespace

RouteResult TranslateRoute(const model::Object& route, View& view) {
  return RouteBuilder(route, view).Translate();
}

}  // namespace cuttle::translate::octopus
