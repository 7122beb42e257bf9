#pragma once

#include <compare>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "absl/hash/hash.h"

// The kinds of object that the agent reads, and how one object is named.
namespace cuttle::model {

inline constexpr std::string_view kControllerName = "gateway.octopus.io/gateway-controller";
inline constexpr std::string_view kGatewayGroup = "gateway.networking.k8s.io";
inline constexpr std::string_view kExperimentalGroup = "gateway.networking.x-k8s.io";
inline constexpr std::string_view kInferenceGroup = "inference.networking.k8s.io";
inline constexpr std::string_view kOctopusGroup = "gateway.octopus.io";
inline constexpr std::string_view kCuttleGroup = "cuttle.dev";
inline constexpr std::string_view kNetworkingGroup = "networking.k8s.io";

enum class Kind : uint8_t {
#define KIND(enumerator, ...) enumerator,
#include "agent/model/kinds.def"
#undef KIND
};

// The step of translation that takes an object. store::Stages has the order in which they run.
enum class Stage : uint8_t {
  // Other translations only look it up.
  kNone,
  // Makes the objects of `derived` kinds from others. No kind has this stage in the table.
  kDerivation,
  kListeners,
  // A backend that is an object of its own, or a policy on backends.
  kBackends,
  kPolicies,
  // A second translation of a gateway that has defaults for its routes.
  kGatewayDefaults,
  // Other translations look it up, and its own gives only a status.
  kStatus,
  // A second translation of an object with listeners, for what they do before routing.
  kPreRouting,
  kRoutes,
  // It becomes a resource while another translation refers to it.
  kResourceRefs,
};

// A member of `status` that the status writer fills.
enum class StatusField : uint8_t {
  kConditions,
  kObservedGeneration,
  kSupportedFeatures,
  kListeners,
  kAddresses,
  kAttachedListenerSets,
  kParents,
  kAncestors,
  // Its conditions have no field then, and are reported as Events.
  kLoadBalancer,
};

// A row of kinds.def, without its functions.
struct KindInfo {
  [[nodiscard]] bool has_status() const { return !status.empty(); }
  // It is a CRD's, and all of its spec is addressed to gateways.
  [[nodiscard]] bool is_custom() const;

  Kind kind;
  std::string_view name;
  // Empty for the core group.
  std::string_view group;
  // Those that Decode reads, the best first.
  std::span<const std::string_view> versions;
  std::string_view plural;
  bool namespaced = true;
  // Its objects' names cannot have dots.
  bool name_is_label = false;
  // Not listed: an object is fetched only while something refers to it.
  bool on_demand = false;
  // Most clusters do without it. If it is not served, or we may not read it, it has no objects.
  bool optional = false;
  // It says what a cluster is running, so a manifest of this kind is passed over.
  bool cluster_only = false;
  // The agent makes its objects from others. They have no document, and so no version.
  bool derived = false;
  // An object can put a guard on a route that does not name it.
  bool guards = false;
  // An edit or a deletion can withdraw a permission from another object.
  bool permits = false;
  // An object decides whether the gateways that name it are served.
  bool admits_gateways = false;
  // The kinds that such a policy attaches to. Empty: all routes, and all that have listeners.
  std::span<const Kind> targets;
  // Between routes with the same match and priority, the kind with the higher rank wins.
  int rank = 0;
  std::span<const StatusField> status;
  Stage stage = Stage::kNone;
};

// Those that a cluster can hold.
std::span<const KindInfo> AllKinds();
const KindInfo& InfoOf(Kind kind);
// Those that a manifest can hold.
std::span<const KindInfo> ManifestKinds();
// Null for a kind that is not ours.
const KindInfo* FindKind(std::string_view group, std::string_view name);
// At the best version: "v1", or "discovery.k8s.io/v1".
std::string ApiVersion(const KindInfo& kind);

inline Stage StageOf(Kind kind) { return InfoOf(kind).stage; }

inline bool IsRoute(Kind kind) { return StageOf(kind) == Stage::kRoutes; }
inline bool IsGuardKind(Kind kind) { return InfoOf(kind).guards; }
// Whether its objects name listeners, which routes and policies can refer to.
bool HasListeners(Kind kind);
// Whether its objects decide which routes are served.
bool AttachesRoutes(Kind kind);

// Where an object came from. If both have the same key, the file wins: it is the administrator's.
enum class Origin : uint8_t { kFile, kCluster };

struct ObjectKey {
  // "namespace/name", or just the name of a cluster-scoped object.
  [[nodiscard]] std::string Path() const;
  // "HTTPRoute shop/web".
  [[nodiscard]] std::string ToString() const;

  auto operator<=>(const ObjectKey&) const = default;

  template <typename H>
  friend H AbslHashValue(H state, const ObjectKey& key) {
    return H::combine(std::move(state), key.kind, key.ns, key.name);
  }

  Kind kind{};
  std::string ns;
  std::string name;
};

// The pods of a namespace are read as one object.
inline ObjectKey PodsKey(const std::string& ns) { return {Kind::kPod, ns, ""}; }

// The refusal to read an object whose kind the API server does not have.
inline constexpr std::string_view kKindNotServed = "the cluster does not serve this kind";

// Lets a table of pointers find what they point to by its `key`, and keep no copy of that.
struct ByObjectKey {
  using is_transparent = void;

  // NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): it is used within the same call.
  static const ObjectKey& KeyOf(const ObjectKey& key) { return key; }
  static const ObjectKey& KeyOf(const auto& pointer) { return pointer->key; }

  size_t operator()(const auto& one) const { return absl::HashOf(KeyOf(one)); }
  bool operator()(const auto& a, const auto& b) const { return KeyOf(a) == KeyOf(b); }
};

}  // namespace cuttle::model
