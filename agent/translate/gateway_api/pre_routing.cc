#include <algorithm>

#include "absl/strings/str_cat.h"
#include "agent/translate/gateway_api/filter_refs.h"
#include "agent/translate/gateway_api/gateway_api.h"

namespace cuttle::translate::gateway_api {

PreRoutingResult TranslatePreRouting(const model::Object& owner, View& view) {
  const Parent* parent = view.FindParent(owner.key);
  if (parent == nullptr) return {};
  const auto* set = owner.if_is<model::ListenerSet>();
  const auto& specs = set != nullptr ? set->listeners : owner.as<model::Gateway>().listeners;

  PreRoutingForm form{
      owner, *parent, v1::Route::ORIGIN_GATEWAY_API, {}, TracingOf(parent->gateway, view)};
  for (const ParentListener& listener : parent->listeners) {
    // While its certificates are awaited, the parent is that of an earlier spec.
    const auto spec = std::ranges::find(specs, listener.name, &model::Listener::name);
    if (spec == specs.end() || !listener.carries_requests) continue;
    PreRoutingForm::Listener& out = form.listeners.emplace_back(
        listener, absl::StrCat("spec.listeners[", spec - specs.begin(), "].filters"));
    for (size_t i = 0; i < spec->filters.size(); ++i) {
      const Referrer filter{owner, absl::StrCat(out.field, ".requests[", i, "]"),
                            "the listener answers 500"};
      FilterRefs& refs = out.filters.emplace_back();
      if (const auto* auth = std::get_if<model::ExternalAuth>(&spec->filters[i])) {
        AddExternalAuth(filter, *auth, view, refs, out.degraded);
      } else if (const auto* ref = std::get_if<model::Ref>(&spec->filters[i])) {
        AddExtension(filter, *ref, view, refs);
      }
    }
  }
  return LowerPreRouting(form, view);
}

}  // namespace cuttle::translate::gateway_api
