#include <algorithm>
#include <deque>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/substitute.h"
#include "agent/translate/core/routes/lower.h"
#include "agent/translate/ingress/backends/backends.h"
#include "agent/translate/ingress/catalog.h"
#include "agent/translate/ingress/common/sharing.h"
#include "agent/translate/ingress/hosts.h"
#include "agent/translate/ingress/ingress.h"
#include "agent/translate/ingress/rules.h"
#include "agent/translate/ingress/status.h"

namespace cuttle::translate::ingress {
namespace {

// Makes a route of an Ingress for each of its hosts, and gathers their findings into its status.
class IngressTranslator {
 public:
  IngressTranslator(const model::Object& ingress, View& view)
      : ingress_(ingress), spec_(ingress.as<model::Ingress>()), view_(view) {}

  RouteResult Translate() && {
    for (const std::string& hostname : spec_.NamedHosts()) {
      const model::Object* host = view_.Get(model::IngressHostKey(hostname));
      if (host != nullptr && !MayUse(host->as<model::IngressHost>(), ingress_, view_)) {
        refused_.push_back(
            {"HostnameConflict",
             absl::Substitute("spec.rules: the host $0 belongs to another namespace, so it is not "
                              "served for this one. Use another host, or ask the administrator to "
                              "list it in kubernetes.ingress.shared_hosts.",
                              hostname)});
      } else if (spec_.IsOn("canary")) {
        CheckCanary(hostname, host);
      } else if (host != nullptr) {
        AddHost(*host);
      }
    }
    if (spec_.IsOn("canary")) Append(CheckCanaryOptions(ingress_, view_), findings_.degraded);
    result_.status = Status();
    return std::move(result_);
  }

 private:
  // The route of its main Ingress has its backend.
  void CheckCanary(const std::string& hostname, const model::Object* host) {
    if (!spec_.hosts.contains(hostname)) return;
    for (const size_t rule : spec_.hosts.at(hostname).rules) {
      for (size_t i = 0; i < spec_.rules[rule].paths.size(); ++i) {
        const model::IngressHost::Path place{ingress_.key, rule, i};
        if (host != nullptr && std::ranges::count(host->as<model::IngressHost>().canaries, place,
                                                  &model::IngressHost::Canary::canary) > 0) {
          served_ = true;
          continue;
        }
        if (host != nullptr && host->as<model::IngressHost>().canaries.size() == kMaxCanaries) {
          return refused_.push_back(
              {"TooManyCanaries",
               absl::Substitute("spec.rules[$0].http.paths[$1]: $2 has $3 canaries already, so "
                                "this path and its later ones get no traffic. Remove some.",
                                rule, i, hostname, kMaxCanaries)});
        }
        refused_.push_back(
            {"NoMainIngress",
             absl::Substitute("spec.rules[$0].http.paths[$1]: no other Ingress has this host, path "
                              "and pathType, so the canary gets no traffic. Add a main Ingress.",
                              rule, i)});
      }
    }
  }

  void AddHost(const model::Object& object) {
    const auto& host = object.as<model::IngressHost>();
    using enum model::IngressHost::Role;
    if (host.role == kAlias || (host.role == kRedirect && host.oldest != ingress_.key) ||
        (host.role == kServer && !spec_.hosts.contains(object.key.name))) {
      return;
    }
    RouteForm requests{.object = ingress_, .part = object.key.name, .origin = kOrigin};
    RouteForm connections{.object = ingress_,
                          .traffic = Traffic::kTls,
                          .part = object.key.name + "/passthrough",
                          .origin = kOrigin};
    std::vector<Note> notes;
    for (const model::ObjectKey& key : WithAliases(object, view_)) {
      const Parent* parent = view_.FindParent(key);
      if (parent == nullptr) continue;
      for (const ParentListener& listener : parent->listeners) {
        Attach(*parent, listener, listener.carries_requests ? requests : connections);
        Append(listener.notes, notes);
      }
    }
    requests.rules = BuildRules(ingress_, object, notes, view_, findings_);
    Lower(requests);
    if (connections.attachments.empty()) return;
    connections.rules = BuildPassthroughRules(ingress_, object, view_);
    Lower(connections);
  }

  void Attach(const Parent& parent, const ParentListener& listener, RouteForm& form) {
    if (const std::optional<Problem>& conflict = listener.conflict) {
      // It begins with the listener's place, which the Ingress does not have.
      const std::string_view why = conflict->message;
      refused_.push_back(
          {conflict->reason, absl::StrCat("spec.rules: for the host ", listener.owner.name, ",",
                                          why.substr(why.find(' ')))});
    }
    served_ |= listener.published;
    const Parent* policies = &parent;
    if (listener.within) policies = &gateways_.emplace_back(Parent{.gateway = *listener.within});
    if (form.attachments.empty()) form.attachments.emplace_back();
    form.attachments.front().push_back({policies, &listener, listener.hostname});
  }

  void Lower(RouteForm& form) {
    // A field of a newer Kubernetes may be a guard.
    form.invalid = UnsupportedIn(ingress_, "", "UnsupportedValue", "Its paths answer 500.");
    for (const Findings& found : LowerRoute(form, view_, result_)) {
      for (const auto list : {&Findings::invalid, &Findings::unresolved, &Findings::degraded}) {
        for (const Problem& problem : found.*list) AddDistinct(problem, findings_.*list);
      }
    }
  }

  model::Status Status() {
    model::Status status = ingress_.EmptyStatus();
    const bool accepted = served_ || refused_.empty();
    if (accepted) Append(refused_, findings_.invalid);
    status.conditions = {Verdict(kAccepted, accepted ? Problems() : refused_),
                         Verdict(kResolvedRefs, findings_.unresolved)};
    AddIfAny(kPartiallyInvalid, findings_.invalid, status.conditions);
    AddIfAny(kDegraded, findings_.degraded, status.conditions);
    AddIfAny(kShadowed, findings_.shadows, status.conditions);
    status.addresses = PublishedAddresses(view_);
    return status;
  }

  static constexpr v1::Route::Origin kOrigin = v1::Route::ORIGIN_INGRESS;

  const model::Object& ingress_;
  const model::Ingress& spec_;
  View& view_;
  RouteResult result_;
  Findings findings_;
  // The hosts and ports where it is not served, and whether there is one where it is.
  Problems refused_;
  bool served_ = false;
  // Attachments point at these.
  std::deque<Parent> gateways_;
};

}  // namespace

RouteResult TranslateIngress(const model::Object& ingress, View& view) {
  return IsServed(ingress, view) ? IngressTranslator(ingress, view).Translate() : RouteResult();
}

}  // namespace cuttle::translate::ingress
