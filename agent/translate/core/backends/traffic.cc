#include "agent/translate/core/backends/traffic.h"

#include <algorithm>
#include <cstdint>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "agent/policy/apply.h"
#include "proxy/routing/validate.h"

namespace cuttle::translate {

const model::Object* FindBackendTrafficPolicy(const model::ObjectKey& backend, View& view) {
  for (const model::ObjectPtr& policy :
       view.DirectPoliciesOn(backend, model::Kind::kBackendTrafficPolicy)) {
    const auto& spec = policy->as<model::BackendTrafficPolicy>();
    const bool targets = std::ranges::any_of(spec.targets, [&](const model::PolicyTarget& target) {
      return target.ref.Resolve(backend.ns) == backend;
    });
    if (targets && policy->unsupported.empty() &&
        (!spec.session || routing::ValidateAffinity(ToAffinity(*spec.session, backend)).ok())) {
      return policy.get();
    }
  }
  return nullptr;
}

// FNV-1a, which is the same in every build.
std::string DefaultCookieName(const model::ObjectKey& owner, std::string_view part) {
  uint32_t hash = 2166136261;
  for (const unsigned char c : absl::StrCat(owner.ToString(), "/", part)) {
    hash = (hash ^ c) * 16777619;
  }
  return absl::StrFormat("cuttle-session-%08x", hash);
}

v1::Affinity ToAffinity(const model::SessionPersistence& session, const model::ObjectKey& owner,
                        std::string_view part) {
  v1::Affinity affinity;
  if (session.header) {
    affinity.set_header(session.name.empty() ? "cuttle-session" : session.name);
  } else {
    affinity.set_cookie(session.name.empty() ? DefaultCookieName(owner, part) : session.name);
  }
  if (session.cookie_path != "/") affinity.set_path(session.cookie_path);
  if (session.lifetime) policy::SetDuration(*session.lifetime, *affinity.mutable_lifetime());
  affinity.set_permanent_cookie(session.permanent);
  return affinity;
}

void SetRetryBudget(const model::RetryBudget& budget, v1::RetryBudget& out) {
  out.set_percent(budget.percent);
  policy::SetDuration(budget.interval, *out.mutable_interval());
  out.set_min_retries(budget.min_retries);
  policy::SetDuration(budget.min_interval, *out.mutable_min_interval());
}

}  // namespace cuttle::translate
