#include "agent/translate/core/routes/lower.h"

#include <algorithm>
#include <utility>

#include "absl/hash/hash.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/substitute.h"
#include "agent/policy/apply.h"
#include "agent/translate/core/policies/guards.h"
#include "agent/translate/core/references.h"
#include "agent/translate/gateway_api/rules.h"
#include "agent/translate/octopus/gateway.h"
#include "agent/translate/octopus/rules.h"

namespace cuttle::translate {
namespace {

using model::Kind;

// Looking for shadows costs memory for each listener, hostname and match, so it stops here.
constexpr size_t kMaxShadowClaims = 256;

template <typename T>
void SortDistinct(std::vector<T>& items) {
  std::sort(items.begin(), items.end());
  items.erase(std::unique(items.begin(), items.end()), items.end());
}

bool IsOpaque(Kind kind, bool terminated) {
  return kind == Kind::kTlsRoute ? !terminated : kind == Kind::kTcpRoute || kind == Kind::kUdpRoute;
}

// The same for matches that take the same requests, however they are spelled.
std::string Identity(v1::Match match) {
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

void SetOrigin(const model::Object& object, v1::Route& route) {
  policy::SetSource(object.key, *route.mutable_source());
  route.set_created(object.created);
  if (model::IsRoute(object.key.kind)) return route.set_origin(v1::Route::ORIGIN_GATEWAY_API);
  route.set_priority(object.as<model::OctopusRoute>().route.priority);
  route.set_error_style(v1::Route::ERROR_STYLE_GENERIC);
  route.set_origin(object.key.kind == Kind::kStaticRoute ? v1::Route::ORIGIN_CONFIG_FILE
                                                         : v1::Route::ORIGIN_OCTOPUS_ROUTE);
}

}  // namespace

void Variants::Attach(const Parent& parent, const ParentListener& listener,
                      const std::vector<std::string>& hostnames, const model::Object* named,
                      Findings& findings) {
  const Kind kind = route_.key.kind;
  const bool octopus = !model::IsRoute(kind);
  Scope scope{.parent = parent,
              .listener = HasOwnPolicies(parent, listener, view_) ? &listener : nullptr,
              .virtual_gateway = named,
              .opaque = IsOpaque(kind, listener.terminates_tls)};
  for (const std::string& hostname : hostnames.empty() ? std::vector<std::string>{""} : hostnames) {
    if (named == nullptr && (octopus || kind == Kind::kHttpRoute || kind == Kind::kGrpcRoute)) {
      // A route of Gateway API is for no more hosts than its listener.
      const bool narrowed = !octopus && Covers(hostname, listener.hostname);
      scope.virtual_gateway =
          FindVirtualGateway(route_, narrowed ? listener.hostname : hostname, view_);
    }
    RulesResult& variant = VariantFor(scope, findings);
    for (const Problem& problem : variant.degraded) AddDistinct(problem, findings.degraded);
    std::ranges::copy(variant.uses, std::back_inserter(result_.links.policies));
    if (!listener.published) continue;

    auto& attachments = *variant.route.mutable_attachments();
    const auto found = std::ranges::find(attachments, listener.resource, &v1::Attachment::listener);
    const bool added = found == attachments.end();
    v1::Attachment& attachment = added ? *attachments.Add() : *found;
    attachment.set_listener(listener.resource);
    if (hostname.empty()) {
      attachment.clear_hostnames();
    } else if ((added || !attachment.hostnames().empty()) &&
               std::ranges::count(attachment.hostnames(), hostname) == 0) {
      attachment.add_hostnames(hostname);
    }
    FindShadows(listener.resource, hostname, variant.route, findings.shadows);
  }
}

void Variants::Check(const Parent& parent, Findings& findings) {
  VariantFor({.parent = parent, .opaque = IsOpaque(route_.key.kind, /*terminated=*/false)},
             findings);
}

RulesResult& Variants::VariantFor(const Scope& scope, Findings& findings) {
  const auto [entry, added] = variants_.try_emplace(
      {scope.parent.gateway, scope.opaque,
       scope.listener != nullptr ? scope.listener->resource : "",
       scope.virtual_gateway != nullptr ? scope.virtual_gateway->key.Path() : ""});
  RulesResult& variant = entry->second;
  if (added) {
    variant = model::IsRoute(route_.key.kind) ? TranslateRules(route_, scope, view_)
                                              : TranslateOctopusRules(route_, scope, view_);
  }
  std::ranges::copy(variant.invalid_rules, std::back_inserter(findings.invalid_rules));
  SortDistinct(findings.invalid_rules);
  for (const Problem& problem : variant.invalid) AddDistinct(problem, findings.invalid);
  for (const Problem& problem : variant.unresolved) AddDistinct(problem, findings.unresolved);
  return variant;
}

const model::Object* Variants::Rival(Claim claim) {
  const model::Object* first = view_.FirstClaimant(claim);
  return first != nullptr && first->key != route_.key && model::Outranks(*first, route_) ? first
                                                                                         : nullptr;
}

// Finds the routes that outrank this one with one of its very matches.
void Variants::FindShadows(const std::string& listener, const std::string& hostname,
                           const v1::Route& route, Problems& shadows) {
  if (shadow_claims_ >= kMaxShadowClaims) return;
  const auto* octopus = route_.if_is<model::OctopusRoute>();
  const auto claim = [&](const std::string& match) {
    if (++shadow_claims_ > kMaxShadowClaims) return;
    const Claim id = result_.links.claims.emplace_back(absl::HashOf(listener, hostname, match));
    const model::Object* winner = Rival(id);
    if (winner == nullptr) return;
    AddDistinct({"IdenticalMatch",
                 absl::Substitute("spec.$0: $1 comes first with an identical match$2, so it gets "
                                  "that traffic. Change or remove one of the two.",
                                  octopus != nullptr ? "path" : "rules", winner->key.ToString(),
                                  hostname.empty() ? "" : " for " + hostname)},
                shadows);
  };
  for (const v1::Rule& rule : route.rules()) {
    if (rule.builtin() != v1::Rule::BUILTIN_UNSPECIFIED) continue;
    if (rule.matches().empty()) claim("");
    for (const v1::Match& match : rule.matches()) claim(Identity(match));
    // It lists the usual methods where an HTTPRoute would name none.
    if (octopus != nullptr && octopus->route.methods.empty()) {
      v1::Match any_method = rule.matches(0);
      any_method.clear_method();
      claim(Identity(any_method));
    }
  }
}

void Variants::Publish() {
  Output& output = result_.output;
  RouteLinks& links = result_.links;
  for (auto& [key, variant] : variants_) {
    const auto& [gateway, opaque, listener, virtual_gateway] = key;
    v1::Route& route = variant.route;
    if (route.attachments().empty() || route.rules().empty()) continue;
    SetOrigin(route_, route);
    ListGuards(variant.output.shared, route);
    v1::Resource& resource = output.resources.emplace_back();
    resource.set_name(
        absl::StrCat(model::InfoOf(route_.key.kind).name, "/", route_.key.Path(), "@",
                     listener.empty() ? gateway.Path() : listener,
                     gateway.kind == Kind::kOctopusGateway ? "/dedicated" : "",
                     route_.key.kind == Kind::kTlsRoute && !opaque ? "/terminated" : "",
                     virtual_gateway.empty() ? "" : "~", virtual_gateway));
    *resource.mutable_route() = std::move(route);
    std::ranges::move(variant.output.resources, std::back_inserter(output.resources));
    std::ranges::move(variant.output.shared, std::back_inserter(output.shared));
    std::ranges::move(variant.output.needs, std::back_inserter(output.needs));
    std::ranges::move(variant.reaches, std::back_inserter(links.reaches));
  }
  SortDistinct(links.listeners);
  SortDistinct(links.policies);
  SortDistinct(links.claims);
  SortDistinct(links.reaches);
}

std::vector<std::string> Intersect(const std::vector<std::string>& hostnames,
                                   const ParentListener& listener) {
  std::vector<std::string> common;
  for (const std::string& hostname : hostnames) {
    if (Covers(listener.hostname, hostname) || Covers(hostname, listener.hostname)) {
      common.push_back(hostname);
    }
  }
  SortDistinct(common);
  return common;
}

bool Admits(const ParentListener& listener, const model::Object& route, View& view) {
  return std::ranges::count(listener.kinds, route.key.kind) > 0 &&
         Allows(listener.namespaces, listener.owner.ns, route.key.ns, view);
}

}  // namespace cuttle::translate
