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
inline constexpr std::string_view kOctopusGroup = "gateway.octopus.io";
inline constexpr std::string_view kCuttleGroup = "cuttle.dev";

enum class Kind : uint8_t {
  kGatewayClass,
  kGateway,
  kListenerSet,
  kHttpRoute,
  kGrpcRoute,
  kTlsRoute,
  kTcpRoute,
  kUdpRoute,
  kOctopusRoute,
  kReferenceGrant,
  kBackendTlsPolicy,
  kTrafficPolicy,
  kOctopusPolicy,
  kOctopusGateway,
  kOctopusUpstream,
  kGatewayParameters,
  kService,
  kEndpointSlice,
  kNamespace,
  kSecret,
  kConfigMap,
  // A route of the config file, which is translated as an OctopusRoute is.
  kStaticRoute,
};

inline constexpr size_t kKindCount = static_cast<size_t>(Kind::kStaticRoute) + 1;

struct KindInfo {
  Kind kind;
  std::string_view name;
  // Empty for the core group.
  std::string_view group;
  // Those that Decode reads, the best first.
  std::span<const std::string_view> versions;
  std::string_view plural;
  bool namespaced = true;
  // Not listed: an object is fetched only while something refers to it.
  bool on_demand = false;
  // The reconciler reports a status for it.
  bool has_status = false;
};

// Those that a cluster or a manifest can hold, which is all but StaticRoute.
std::span<const KindInfo> AllKinds();
const KindInfo& InfoOf(Kind kind);
// Null for a kind that is not ours.
const KindInfo* FindKind(std::string_view group, std::string_view name);
// At the best version: "v1", or "discovery.k8s.io/v1".
std::string ApiVersion(const KindInfo& kind);

// Of Gateway API.
constexpr bool IsRoute(Kind kind) { return kind >= Kind::kHttpRoute && kind <= Kind::kUdpRoute; }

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

  Kind kind = Kind::kGatewayClass;
  std::string ns;
  std::string name;
};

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
