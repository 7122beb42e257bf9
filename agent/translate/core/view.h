#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "agent/model/object.h"
#include "agent/translate/core/options.h"
#include "common/hashed_string.h"

namespace cuttle::model {
struct StaticConfig;
}

namespace cuttle::v1 {
class Resource;
}

namespace cuttle::translate {

struct BackendTls;
struct Parent;
struct Policy;

using ResourcePtr = std::shared_ptr<const v1::Resource>;

struct FilterKey {
  bool operator==(const FilterKey&) const = default;

  std::string name;
  // All that the filters are made from but the name and the config file, serialized.
  std::vector<HashedString> content;
};

// Filter resources that run one after the other.
struct SharedFilters {
  std::vector<ResourcePtr> resources;
  // Why a proxy would refuse one of them.
  absl::Status status;
};

// What a proxy says of a filter that it has been sent.
struct FilterFailure {
  bool operator==(const FilterFailure&) const = default;

  // If not, it is in force.
  bool refused = false;
  std::string message;
};

// A hash of a listener, a hostname and a match. Of the routes that have all three, only one gets
// the traffic.
using Claim = uint64_t;

// All that a translation can know. The store notes every lookup, misses included, and runs the
// translation again when an answer changes. What is returned lives until the translation ends.
class View {
 public:
  using Objects = std::span<const model::ObjectPtr>;

  virtual ~View() = default;

  [[nodiscard]] virtual const Options& options() const = 0;

  // The config file. Without one, its defaults.
  virtual const model::StaticConfig& config() = 0;

  // Null if there is no such object.
  virtual const model::Object* Get(const model::ObjectKey& key) = 0;

  // The same for a Secret or ConfigMap, which the cluster is asked for if need be. If the answer is
  // not there yet, the store discards this translation.
  virtual const model::Object* Fetch(const model::ObjectKey& key) = 0;

  // Asks for a Secret or ConfigMap as Fetch does, and says whether the answer is still to come. The
  // translation then counts, and must fail closed.
  virtual bool IsAwaited(const model::ObjectKey& key) = 0;

  // Why the object could not be read, if that is why it is missing.
  virtual std::string_view Refusal(const model::ObjectKey& key) = 0;

  // Each of these lists is in the order of precedence.
  virtual Objects GrantsIn(const std::string& ns) = 0;
  // The ReferenceGrants of all namespaces that allow something from `ns`.
  virtual Objects GrantsFrom(const std::string& ns) = 0;
  virtual Objects SlicesOf(const model::ObjectKey& service) = 0;
  // Those of SlicesOf that come from the cluster and are not `managed`.
  virtual Objects HandWrittenSlicesOf(const model::ObjectKey& service) = 0;
  // All such slices, and the cluster's Services that are ExternalNames or have no selector.
  virtual Objects IndirectBackends() = 0;
  // The EndpointSlices that are `of_proxies`.
  virtual Objects SlicesOfProxies() = 0;
  // The Service with this cluster IP, or the `managed` EndpointSlices that list the address.
  virtual Objects HoldersOf(const std::string& address) = 0;
  virtual Objects PoliciesOf(const model::ObjectKey& service) = 0;
  // The policies with layers that target it, or a part of it.
  virtual Objects PolicyObjectsOn(const model::ObjectKey& target) = 0;
  // The gateways of this kind and name, in all namespaces.
  virtual Objects Named(model::Kind kind, const std::string& name) = 0;
  // The virtual gateways that list this very hostname, or for "" list none. An empty `ns` stands
  // for all that come from files.
  virtual Objects VirtualGatewaysFor(const std::string& ns, const std::string& hostname) = 0;

  // Null unless this Gateway or ListenerSet is ours. See also EdgeKey.
  virtual const Parent* FindParent(const model::ObjectKey& key) = 0;

  // For a policy of PoliciesOf. Null while its CAs are awaited, which discards this translation.
  virtual const BackendTls* FindBackendTls(const model::ObjectKey& policy) = 0;

  // Those of PolicyObjectsOn, translated. Only routes may ask for these two.
  virtual std::vector<const Policy*> PoliciesOn(const model::ObjectKey& target) = 0;
  // Null if there is no such policy.
  virtual const Policy* FindOverlayPolicy(const model::ObjectKey& policy) = 0;

  // What `make` gives, checked as a proxy would. It is made once for all who give an equal `key`.
  virtual const SharedFilters& ShareFilters(
      FilterKey key, absl::FunctionRef<std::vector<v1::Resource>()> make) = 0;
  // Null if no proxy has any.
  virtual const FilterFailure* FailureOf(const std::string& filter) = 0;

  // Of the routes that make this claim, the one with precedence.
  virtual const model::Object* FirstClaimant(Claim claim) = 0;
};

}  // namespace cuttle::translate
