#include "agent/translate/gateway_api/filter_refs.h"

#include <algorithm>
#include <utility>

#include "agent/model/compose.h"
#include "agent/translate/core/policies/filters.h"
#include "agent/translate/core/trust.h"

namespace cuttle::translate::gateway_api {
namespace {

// The filter's limit.
constexpr int kMaxBodyBytes = 64 << 20;

}  // namespace

void AddExtension(const Referrer& filter, const model::Ref& ref, View& view, FilterRefs& refs) {
  const Referrer from{filter.object, filter.field + ".extensionRef", filter.effect};
  const std::optional<model::ObjectKey> key = ref.Resolve(from.object.key.ns);
  if (!key || key->kind != model::Kind::kTrafficPolicy) {
    refs.missing.push_back(
        from.WrongKind("InvalidKind", ref, "Name a TrafficPolicy of the group cuttle.dev."));
  } else if (const Policy* policy = view.FindOverlayPolicy(*key)) {
    refs.policies.push_back(policy);
  } else {
    refs.missing.push_back(from.NotFound("PolicyNotFound", *key));
  }
}

void AddExternalAuth(const Referrer& filter, const model::ExternalAuth& auth, View& view,
                     FilterRefs& refs, Problems& degraded) {
  const model::Object& owner = filter.object;
  const std::string field = filter.field + ".externalAuth";
  if (auth.max_body_bytes > kMaxBodyBytes) {
    degraded.push_back(
        Referrer{owner, field + ".forwardBody.maxSize", "a larger body gets 413"}.Fail(
            "UnsupportedValue", "the limit is 64 MiB", "Lower it to 67108864."));
  }
  model::Node config =
      model::Map({{"protocol", model::String(auth.grpc ? "grpc" : "http")},
                  {"requestHeaders", model::StringList(auth.request_headers)},
                  {"responseHeaders", model::StringList(auth.response_headers)},
                  {"maxBodyBytes", model::Integer(std::min(auth.max_body_bytes, kMaxBodyBytes))}});
  if (!auth.path.empty()) model::Set(config, "pathPrefix", model::String(auth.path));
  if (!IsTrusted(owner.key.ns, view)) {
    model::Set(config, "authenticatedBy", model::String(owner.key.ns));
  }

  v1::Filter resource = MakeFilter("forward_auth", config);
  resource.set_refuse_local(owner.origin == model::Origin::kCluster);
  const Referrer from{owner, field + ".backendRef", filter.effect};
  refs.external_auth.push_back(
      {field, {from, auth.target, auth.port, auth.grpc}, std::move(resource)});
}

}  // namespace cuttle::translate::gateway_api
