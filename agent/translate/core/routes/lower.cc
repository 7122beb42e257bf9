#include "agent/translate/core/routes/lower.h"

#include <algorithm>
#include <map>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/substitute.h"
#include "agent/policy/apply.h"
#include "agent/translate/core/policies/guards.h"
#include "agent/translate/core/routes/rules.h"
#include "agent/translate/core/trust.h"
#include "common/digest.h"

namespace cuttle::translate {
namespace {

// Looking for identical matches costs memory for each listener, hostname and match, so it stops
// here.
constexpr size_t kMaxShadowClaims = 256;

bool IsOpaque(Traffic traffic, const ParentListener* listener) {
  if (traffic == Traffic::kTls) return listener == nullptr || !listener->terminates_tls;
  return !CarriesRequests(traffic);
}

// Whether the listener has policies that its Gateway's other listeners lack.
bool HasOwnPolicies(const Parent& parent, const ParentListener& listener, View& view) {
  for (const Policy* policy : view.PoliciesOn(listener.owner)) {
    for (const auto& [key, section] : policy->targets) {
      if (key == listener.owner &&
          (section == listener.name || (section.empty() && key != parent.gateway))) {
        return true;
      }
    }
  }
  return false;
}

// The same for matches that take the same requests, however they are spelled.
std::string CanonicalMatch(v1::Match match) {
  if (!match.has_path_pattern()) return match.SerializeAsString();
  std::string shape;
  bool literal = true;
  for (const std::string_view segment :
       absl::StrSplit(match.path_pattern(), '/', absl::SkipEmpty())) {
    const bool variable = segment[0] == ':' || segment[0] == '*';
    literal &= !variable;
    absl::StrAppend(&shape, "/", variable ? segment.substr(0, 1) : segment);
  }
  if (literal) {
    match.set_exact_path(shape.empty() ? "/" : shape);
  } else if (shape == "/*") {
    match.set_path_prefix("/");
  } else {
    match.set_path_pattern(shape);
  }
  return match.SerializeAsString();
}

void AddAttachment(const std::string& listener, const std::string& hostname, v1::Route& route) {
  auto& attachments = *route.mutable_attachments();
  const auto found = std::ranges::find(attachments, listener, &v1::Attachment::listener);
  const bool added = found == attachments.end();
  v1::Attachment& attachment = added ? *attachments.Add() : *found;
  attachment.set_listener(listener);
  if (hostname.empty()) {
    attachment.clear_hostnames();
  } else if ((added || !attachment.hostnames().empty()) &&
             std::ranges::count(attachment.hostnames(), hostname) == 0) {
    attachment.add_hostnames(hostname);
  }
}

class RouteLowering {
 public:
  RouteLowering(const RouteForm& form, View& view, RouteResult& result)
      : form_(form), object_(form.object), view_(view), result_(result) {}

  void Attach(const Attachment& attachment, Findings& findings) {
    const auto& [parent, listener, hostname, virtual_gateway] = attachment;
    const bool own_policies = listener != nullptr && HasOwnPolicies(*parent, *listener, view_);
    PlacedRoute& placed = Place({.parent = *parent,
                                 .listener = own_policies ? listener : nullptr,
                                 .virtual_gateway = virtual_gateway,
                                 .opaque = IsOpaque(form_.traffic, listener)});
    const Findings& found = placed.findings;
    Append(found.invalid_rules, findings.invalid_rules);
    SortDistinct(findings.invalid_rules);
    for (const Problem& problem : found.invalid) AddDistinct(problem, findings.invalid);
    for (const Problem& problem : found.unresolved) AddDistinct(problem, findings.unresolved);
    if (listener == nullptr) return;
    for (const Problem& problem : found.degraded) AddDistinct(problem, findings.degraded);
    Append(placed.policies, result_.links.policies);
    if (!listener->published) return;
    AddAttachment(listener->resource, hostname, placed.route);
    if (!form_.matches_field.empty()) FindShadows(listener->resource, hostname, findings.shadows);
  }

  // Moves the resources into the result.
  void Finish() {
    Output& output = result_.output;
    RouteLinks& links = result_.links;
    for (auto& [name, placed] : placed_) {
      v1::Route& route = placed.route;
      if (route.attachments().empty() || route.rules().empty()) continue;
      policy::SetSource(object_.key, *route.mutable_source());
      route.set_created(object_.created);
      route.set_origin(form_.origin);
      route.set_priority(form_.priority);
      route.set_error_style(form_.error_style);
      route.set_untrusted(!IsTrusted(object_, view_));
      ListGuards(placed.output.shared, route);
      *output.Add(name).mutable_route() = std::move(route);
      std::ranges::move(placed.output.resources, std::back_inserter(output.resources));
      std::ranges::move(placed.output.shared, std::back_inserter(output.shared));
      std::ranges::move(placed.output.refs, std::back_inserter(output.refs));
      Append(placed.dynamic_backends, links.dynamic_backends);
    }
    SortDistinct(links.policies);
    SortDistinct(links.claims);
    SortDistinct(links.dynamic_backends);
  }

 private:
  // It holds all that tells one placement from another.
  [[nodiscard]] std::string ResourceName(const Placement& placement) const {
    const auto& [parent, listener, virtual_gateway, opaque] = placement;
    std::string name =
        absl::StrCat(model::InfoOf(object_.key.kind).name, "/", object_.key.Path(),
                     form_.part.empty() ? "" : "#", form_.part, "@",
                     listener != nullptr ? listener->resource : parent.gateway.Path());
    if (form_.traffic == Traffic::kTls && !opaque) name += "/terminated";
    if (virtual_gateway == nullptr) return name;
    // One that has proxies of its own is the parent too, and may have the name of a Gateway.
    return absl::StrCat(name, virtual_gateway->key == parent.gateway ? "/dedicated~" : "~",
                        virtual_gateway->key.Path());
  }

  PlacedRoute& Place(const Placement& placement) {
    const auto [entry, added] = placed_.try_emplace(ResourceName(placement));
    if (added) entry->second = LowerRules(form_, placement, view_);
    return entry->second;
  }

  // Finds the routes that outrank this one with an identical match.
  void FindShadows(const std::string& listener, const std::string& hostname, Problems& shadows) {
    if (shadow_claims_ >= kMaxShadowClaims) return;
    const auto claim = [&](const std::string& match) {
      if (++shadow_claims_ > kMaxShadowClaims) return;
      const Claim& id = result_.links.claims.emplace_back(
          Sha256(absl::StrCat(listener, "\n", hostname, "\n", match)));
      const model::Object* first = view_.FirstClaimant(id);
      if (first == nullptr || first->key == object_.key || !model::Outranks(*first, object_))
        return;
      AddDistinct({"IdenticalMatch",
                   absl::Substitute("$0: $1 comes first with an identical match$2, so it gets "
                                    "that traffic. Change or remove one of the two.",
                                    form_.matches_field, first->key.ToString(),
                                    hostname.empty() ? "" : " for " + hostname)},
                  shadows);
    };
    for (const RuleForm& rule : form_.rules) {
      if (rule.rule.matches().empty()) claim("");
      for (const v1::Match& match : rule.rule.matches()) claim(CanonicalMatch(match));
      if (!rule.any_method) continue;
      v1::Match any_method = rule.rule.matches(0);
      any_method.clear_method();
      claim(CanonicalMatch(any_method));
    }
  }

  const RouteForm& form_;
  const model::Object& object_;
  View& view_;
  RouteResult& result_;
  // By the name of the resource.
  std::map<std::string, PlacedRoute> placed_;
  size_t shadow_claims_ = 0;
};

}  // namespace

std::vector<Findings> LowerRoute(const RouteForm& route, View& view, RouteResult& result) {
  RouteLowering lowering(route, view, result);
  std::vector<Findings> findings;
  for (const std::vector<Attachment>& group : route.attachments) {
    findings.emplace_back();
    for (const Attachment& attachment : group) lowering.Attach(attachment, findings.back());
  }
  lowering.Finish();
  return findings;
}

}  // namespace cuttle::translate
