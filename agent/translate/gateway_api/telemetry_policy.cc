#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "agent/translate/core/backends/resolver.h"
#include "agent/translate/core/trust.h"
#include "agent/translate/gateway_api/gateway_api.h"
#include "proxy/routing/validate.h"
#include "proxy/telemetry/validate.h"

namespace cuttle::translate::gateway_api {
namespace {

using model::Kind;
using Mode = model::TelemetryPolicy::Mode;
using Source = model::SpanAttribute::Source;

constexpr std::string_view kNotApplied = "the policy does not apply";

BackendRef CollectorOf(const model::Object& policy) {
  const auto& spec = policy.as<model::TelemetryPolicy>();
  return {{policy, "spec.tracing.provider.backendRef", "no spans are sent there"},
          spec.collector,
          spec.port,
          /*grpc=*/true};
}

// No message may quote a header's value, which is likely a credential.
Problems FaultsOf(const model::Object& policy) {
  Problems faults = UnsupportedIn(policy, "", kInvalid, "The policy does not apply.");
  const auto& headers = policy.as<model::TelemetryPolicy>().headers;
  for (size_t i = 0; i < headers.size(); ++i) {
    v1::Actions actions;
    v1::Header& header = *actions.mutable_request_headers()->add_set();
    header.set_name(headers[i].first);
    header.set_value(headers[i].second);
    if (routing::ValidateActions(actions).ok()) continue;
    faults.push_back(
        Referrer{policy, absl::StrCat("spec.tracing.provider.headers[", i, "]"), kNotApplied}.Fail(
            kInvalid, "a header cannot have this name or value", "Correct it, or remove it."));
  }
  return faults;
}

// A Gateway from a file is the administrator's in any namespace. It may carry the config file's
// routes, and its spans any credential.
bool MayTrace(const model::Object& policy, const model::ObjectKey& gateway, View& view) {
  return IsTrusted(policy, view) || !IsTrusted(*view.Get(gateway), view);
}

// The oldest policy of the Gateway that is valid. Null if there is none.
const model::Object* FindWinner(const model::ObjectKey& gateway, View& view) {
  const auto names_it = [&](const model::PolicyTarget& target) {
    return target.ref.Resolve(gateway.ns) == gateway;
  };
  for (const model::ObjectPtr& policy : view.DirectPoliciesOn(gateway, Kind::kTelemetryPolicy)) {
    if (std::ranges::any_of(model::PolicyTargetsOf(policy.get()), names_it) &&
        MayTrace(*policy, gateway, view) && FaultsOf(*policy).empty()) {
      return policy.get();
    }
  }
  return nullptr;
}

bool IsKnown(const model::SpanAttribute& attribute) {
  return attribute.source != Source::kKey || telemetry::IsSpanAttribute(attribute.value);
}

std::vector<model::Condition> ConditionsFor(const model::Object& policy, const Parent& parent,
                                            const Problems& refused, View& view) {
  const auto& spec = policy.as<model::TelemetryPolicy>();
  Problems unresolved;
  if (spec.tracing == Mode::kEnabled) {
    Output unused;
    BackendResolver(parent, Traffic::kHttp, /*opaque=*/false, view, unused)
        .Resolve(CollectorOf(policy), nullptr, unresolved);
  }
  Problems degraded;
  for (size_t i = 0; i < spec.attributes.size(); ++i) {
    if (IsKnown(spec.attributes[i])) continue;
    const Referrer from{policy, absl::StrCat("spec.tracing.attributes[", i, "].attributeKey"),
                        "spans go without it"};
    degraded.push_back(from.Fail("UnsupportedValue", spec.attributes[i].value + " is not supported",
                                 "The manual's observability guide lists those that are."));
  }
  std::vector<model::Condition> conditions = {Verdict(kAccepted, refused),
                                              Verdict(kResolvedRefs, unresolved)};
  AddIfAny(kDegraded, degraded, conditions);
  return conditions;
}

}  // namespace

std::optional<model::Status> TranslateTelemetryPolicy(const model::Object& policy, View& view) {
  const auto& spec = policy.as<model::TelemetryPolicy>();
  model::Status status = StatusBesideOthers(policy, spec.recorded_ancestors, view);
  for (size_t i = 0; i < spec.targets.size(); ++i) {
    const model::Ref& ref = spec.targets[i].ref;
    const Referrer from{policy, absl::StrCat("spec.targetRefs[", i, "]"),
                        "the policy does not apply to it"};
    const std::optional<model::ObjectKey> key = ref.Resolve(policy.key.ns);
    Problems refused = FaultsOf(policy);
    const Parent* parent = nullptr;
    if (!key || key->kind != Kind::kGateway) {
      refused.push_back(from.WrongKind(kInvalid, ref, "Name a Gateway."));
    } else if (view.Get(*key) == nullptr) {
      refused.push_back(from.NotFound("TargetNotFound", *key));
    } else if (parent = view.FindParent(*key); parent == nullptr) {
      // It is another controller's.
      continue;
    } else if (!MayTrace(policy, *key, view)) {
      refused.push_back(from.Fail("RefNotPermitted", key->ToString() + " is the administrator's",
                                  "Put the policy in a manifest file too."));
    } else if (const model::Object* first = FindWinner(*key, view);
               first != nullptr && model::Precedes(*first, policy)) {
      refused.push_back(from.Fail("Conflicted",
                                  first->key.ToString() + " comes first with the same target",
                                  "Remove one of the two."));
    }
    status.parents.push_back({{ref.group, ref.kind, policy.key.ns, ref.name},
                              parent != nullptr ? ConditionsFor(policy, *parent, refused, view)
                                                : std::vector{Verdict(kAccepted, refused)}});
  }
  return status;
}

std::optional<PreRoutingForm::Tracing> TracingOf(const model::ObjectKey& gateway, View& view) {
  const model::Object* policy = FindWinner(gateway, view);
  if (policy == nullptr) return std::nullopt;
  const auto& spec = policy->as<model::TelemetryPolicy>();
  if (spec.tracing == Mode::kDefault) return std::nullopt;
  if (spec.tracing == Mode::kDisabled) return PreRoutingForm::Tracing{policy->key};

  v1::ListenerTracing settings;
  for (const auto& [name, value] : spec.headers) {
    v1::Header& header = *settings.add_headers();
    header.set_name(absl::AsciiStrToLower(name));
    header.set_value(value);
  }
  settings.set_sample_ratio(spec.sample_ratio);
  if (spec.parent_ratio) settings.set_parent_ratio(*spec.parent_ratio);
  settings.set_service_name(spec.service_name);
  settings.set_span_name(spec.span_name);
  for (const model::SpanAttribute& attribute : spec.attributes) {
    if (!IsKnown(attribute)) continue;
    v1::ListenerTracing::Attribute& out = *settings.add_attributes();
    out.set_name(attribute.name);
    if (attribute.source == Source::kLiteral) out.set_literal(attribute.value);
    if (attribute.source == Source::kHeader) out.set_header(attribute.value);
    if (attribute.source == Source::kKey) out.set_key(attribute.value);
  }
  return PreRoutingForm::Tracing{policy->key, std::move(settings), CollectorOf(*policy)};
}

}  // namespace cuttle::translate::gateway_api
