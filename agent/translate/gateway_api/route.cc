#include "agent/translate/core/routes/result.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/substitute.h"
#include "agent/translate/core/listeners/lower.h"
#include "agent/translate/core/references.h"
#include "agent/translate/core/routes/lower.h"

namespace cuttle::translate {
namespace {

using model::Kind;
using model::ObjectKey;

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
        Attach({route_, field, "the route is not served there"}, ref, *key, *parent, refused);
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
      Attachment attachment{&listener, Intersect(spec_.hostnames, listener)};
      if (attachment.hostnames.empty() && !spec_.hostnames.empty()) continue;
      attachments.push_back(std::move(attachment));
    }
    if (attachments.empty()) refused.push_back(Refusal(from, key, named, allowed));
    return attachments;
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
