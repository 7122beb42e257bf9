#include "agent/model/kind.h"

#include <algorithm>
#include <iterator>
#include <vector>

#include "absl/strings/str_cat.h"

namespace cuttle::model {
namespace {

constexpr std::string_view kV1[] = {"v1"};
constexpr std::string_view kAlpha1[] = {"v1alpha1"};
constexpr std::string_view kSinceBeta1[] = {"v1", "v1beta1"};
constexpr std::string_view kSinceAlpha1[] = {"v1", "v1beta1", "v1alpha1"};
constexpr std::string_view kSinceAlpha2[] = {"v1", "v1alpha2"};
constexpr std::string_view kSinceAlpha3[] = {"v1", "v1alpha3"};
constexpr std::string_view kSinceAlpha2And3[] = {"v1", "v1alpha3", "v1alpha2"};

using enum StatusField;

template <StatusField... kList>
constexpr StatusField kFields[] = {kList...};

template <Kind... kList>
constexpr Kind kKindList[] = {kList...};

constexpr KindInfo kKinds[] = {
#define KIND(enumerator, its_stage, decoder, translator, ...) \
  {.kind = Kind::enumerator, __VA_ARGS__, .stage = its_stage},
#include "agent/model/kinds.def"
#undef KIND
};

}  // namespace

bool KindInfo::is_custom() const {
  return group == kGatewayGroup || group == kExperimentalGroup || group == kInferenceGroup ||
         group == kOctopusGroup || group == kCuttleGroup;
}

std::span<const KindInfo> AllKinds() {
  static const auto* const kServed = [] {
    auto* kinds = new std::vector<KindInfo>(std::begin(kKinds), std::end(kKinds));
    std::erase_if(*kinds, [](const KindInfo& info) { return info.versions.empty(); });
    return kinds;
  }();
  return *kServed;
}

std::span<const KindInfo> ManifestKinds() {
  static const auto* const kInFiles = [] {
    auto* kinds = new std::vector<KindInfo>(AllKinds().begin(), AllKinds().end());
    std::erase_if(*kinds, [](const KindInfo& info) { return info.cluster_only; });
    return kinds;
  }();
  return *kInFiles;
}

const KindInfo& InfoOf(Kind kind) { return kKinds[static_cast<size_t>(kind)]; }

const KindInfo* FindKind(std::string_view group, std::string_view name) {
  for (const KindInfo& info : AllKinds()) {
    if (info.group == group && info.name == name) return &info;
  }
  return nullptr;
}

bool HasListeners(Kind kind) { return std::ranges::count(InfoOf(kind).status, kListeners) > 0; }

bool AttachesRoutes(Kind kind) {
  return IsRoute(kind) || StageOf(kind) == Stage::kListeners || InfoOf(kind).permits ||
         InfoOf(kind).admits_gateways;
}

std::string ApiVersion(const KindInfo& kind) {
  return absl::StrCat(kind.group, kind.group.empty() ? "" : "/", kind.versions.front());
}

std::string ObjectKey::Path() const { return ns.empty() ? name : absl::StrCat(ns, "/", name); }

std::string ObjectKey::ToString() const { return absl::StrCat(InfoOf(kind).name, " ", Path()); }

}  // namespace cuttle::model
