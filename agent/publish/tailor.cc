#include "agent/publish/tailor.h"

#include <algorithm>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"

namespace cuttle::publish {
namespace {

template <typename Predicate>
bool AnyActions(const v1::Rule& rule, Predicate holds) {
  return holds(rule.actions()) ||
         std::ranges::any_of(rule.backends(), holds, &v1::Backend::actions);
}

bool Needs(const v1::Rule& rule, v1::Capability capability) {
  using Actions = const v1::Actions&;
  // With no default, a new capability does not compile until it has a case.
  switch (capability) {
    case v1::CAPABILITY_HEADER_EDITS:
      return AnyActions(
          rule, [](Actions a) { return a.has_request_headers() || a.has_response_headers(); });
    case v1::CAPABILITY_REDIRECT:
      return AnyActions(rule, [](Actions a) { return a.has_redirect(); });
    case v1::CAPABILITY_REWRITE:
      return AnyActions(rule, [](Actions a) { return a.has_rewrite(); });
    case v1::CAPABILITY_MIRROR:
      return AnyActions(rule, [](Actions a) { return !a.mirrors().empty(); });
    case v1::CAPABILITY_CORS:
      return AnyActions(rule, [](Actions a) { return a.has_cors(); });
    case v1::CAPABILITY_TIMEOUTS:
      return rule.has_timeouts();
    case v1::CAPABILITY_RETRY:
      return rule.has_retry();
    case v1::CAPABILITY_AFFINITY:
      return rule.has_affinity();
    case v1::CAPABILITY_FILTERS:
      return !rule.early_filters().empty() || !rule.filters().empty() ||
             std::ranges::any_of(rule.backends(), &v1::Backend::filters_size);
    case v1::CAPABILITY_UNSPECIFIED:
    case v1::Capability_INT_MIN_SENTINEL_DO_NOT_USE_:
    case v1::Capability_INT_MAX_SENTINEL_DO_NOT_USE_:
      break;
  }
  return false;
}

}  // namespace

std::vector<v1::Capability> LackingCapabilities(const v1::Hello& hello) {
  std::vector<v1::Capability> lacking;
  for (int value = v1::CAPABILITY_UNSPECIFIED + 1; value <= v1::Capability_MAX; ++value) {
    if (v1::Capability_IsValid(value) && std::ranges::count(hello.capabilities(), value) == 0) {
      lacking.push_back(static_cast<v1::Capability>(value));
    }
  }
  return lacking;
}

void FailRulesThatNeed(std::span<const v1::Capability> lacking, v1::Resource& resource) {
  if (lacking.empty() || !resource.has_route()) return;
  for (v1::Rule& rule : *resource.mutable_route()->mutable_rules()) {
    const auto needed =
        std::ranges::find_if(lacking, [&rule](v1::Capability one) { return Needs(rule, one); });
    if (needed == lacking.end()) continue;
    v1::Rule failed;
    failed.set_name(rule.name());
    failed.mutable_matches()->Swap(rule.mutable_matches());
    failed.set_failure(absl::StrCat("The rule needs ", v1::Capability_Name(*needed),
                                    ", which this proxy lacks. Upgrade the proxy."));
    rule = std::move(failed);
  }
}

}  // namespace cuttle::publish
