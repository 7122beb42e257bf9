#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "agent/model/object.h"
#include "agent/translate/core/options.h"
#include "common/hashed_string.h"

namespace cuttle::model {
struct StaticConfig;
}

namespace cuttle::policy {
struct Layer;
}

namespace cuttle::v1 {
class Resource;
}

namespace cuttle::translate {

struct BackendObject;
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

// A listener, a hostname and a match. Of the routes that have all three, only one gets the traffic.
// It is their SHA-256, for which nobody can find a collision: a route's matches may be long, and
// would otherwise be kept again for each listener and hostname.
using Claim = std::array<unsigned char, 32>;

// Names one of the lists of objects that the store keeps. View says what each holds.
struct ListKey {
  enum Index : uint8_t {
    kGrantsIn,
    kGrantsFrom,
    kSlices,
    kHandWrittenSlices,
    kIndirectBackends,
    kSlicesOfProxies,
    kHolders,
    kDirectPolicies,
    kPolicies,
    kNamed,
    kDefaultGateways,
    kVirtualGateways,
    kVirtualGatewaysFor,
    kIngresses,
    kIngressesNaming,
    kIngressesTuning,
    kCanaries,
  };

  bool operator==(const ListKey&) const = default;

  template <typename H>
  friend H AbslHashValue(H state, const ListKey& list) {
    return H::combine(std::move(state), list.index, list.ns, list.name, list.kind);
  }

  Index index;
  // Only those that the index goes by are set.
  std::string ns;
  std::string name;
  model::Kind kind{};
};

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

  // The same for a kind that is `on_demand`, which the cluster is asked for if need be. If the
  // answer is not there yet, the store discards this translation.
  virtual const model::Object* Fetch(const model::ObjectKey& key) = 0;

  // Asks for an object as Fetch does, and says whether the answer is still to come. The
  // translation then counts, and must fail closed.
  virtual bool IsAwaited(const model::ObjectKey& key) = 0;

  // Asks for an object as Fetch does, and waits for it likewise, but does not depend on what it
  // holds.
  virtual void Await(const model::ObjectKey& key) = 0;

  // Why the object could not be read, if that is why it is missing.
  virtual std::string_view Refusal(const model::ObjectKey& key) = 0;

  // Each of these lists is in the order of precedence.
  Objects GrantsIn(const std::string& ns) { return Members({ListKey::kGrantsIn, ns}); }
  // The ReferenceGrants of all namespaces that allow something from `ns`.
  Objects GrantsFrom(const std::string& ns) { return Members({ListKey::kGrantsFrom, ns}); }
  Objects SlicesOf(const model::ObjectKey& service) {
    return Members({ListKey::kSlices, service.ns, service.name});
  }
  // Those of SlicesOf that come from the cluster and are not `managed`.
  Objects HandWrittenSlicesOf(const model::ObjectKey& service) {
    return Members({ListKey::kHandWrittenSlices, service.ns, service.name});
  }
  // All such slices, and the cluster's Services that are ExternalNames or have no selector.
  Objects IndirectBackends() { return Members({ListKey::kIndirectBackends}); }
  // The EndpointSlices that are `of_proxies`.
  Objects SlicesOfProxies() { return Members({ListKey::kSlicesOfProxies}); }
  // The Service with this cluster IP, or the `managed` EndpointSlices that list the address.
  Objects HoldersOf(const std::string& address) {
    return Members({ListKey::kHolders, "", address});
  }
  // The policies of a kind without layers, such as BackendTLSPolicy, that target this name.
  Objects DirectPoliciesOn(const model::ObjectKey& target, model::Kind policy) {
    return Members({ListKey::kDirectPolicies, target.ns, target.name, policy});
  }
  // The policies with layers that target it, or a part of it.
  Objects PolicyObjectsOn(const model::ObjectKey& target) {
    return Members({ListKey::kPolicies, target.ns, target.name, target.kind});
  }
  // The gateways of this kind and name, in all namespaces.
  Objects Named(model::Kind kind, const std::string& name) {
    return Members({ListKey::kNamed, "", name, kind});
  }
  // The Gateways with a defaultScope. An empty `ns` stands for all that come from files.
  Objects DefaultGatewaysIn(const std::string& ns) {
    return Members({ListKey::kDefaultGateways, ns});
  }
  // These four have the Ingresses of all classes. The first is in no order.
  Objects AllIngresses() { return Members({ListKey::kIngresses}); }
  // Those that have it among their NamedHosts.
  Objects IngressesNaming(const std::string& host) {
    return Members({ListKey::kIngressesNaming, "", host});
  }
  // Those that have it among their TunedServices.
  Objects IngressesTuning(const model::ObjectKey& service) {
    return Members({ListKey::kIngressesTuning, service.ns, service.name});
  }
  Objects CanariesIn(const std::string& ns) { return Members({ListKey::kCanaries, ns}); }
  // The virtual gateways that list this very hostname, or for "" list none. An empty `ns` stands
  // for all that come from files.
  virtual Objects VirtualGatewaysFor(const std::string& ns, const std::string& hostname) = 0;

  // Null unless this Gateway or ListenerSet is ours. See also EdgeKey.
  virtual const Parent* FindParent(const model::ObjectKey& key) = 0;

  // Each is for an object that exists: a BackendTLSPolicy, and an XBackend or an InferencePool.
  // Null while its CAs are awaited, which discards this translation.
  virtual const BackendTls* FindBackendTls(const model::ObjectKey& policy) = 0;
  virtual const BackendObject* FindBackend(const model::ObjectKey& key) = 0;

  // What the front end of a policy or a virtual gateway makes of it. An overriding layer comes
  // first.
  virtual std::vector<policy::Layer> LayersOf(const model::Object& object) = 0;

  // Those of PolicyObjectsOn, translated. Only routes and listener filters may ask for these two.
  virtual std::vector<const Policy*> PoliciesOn(const model::ObjectKey& target) = 0;
  // Null if there is no such policy.
  virtual const Policy* FindOverlayPolicy(const model::ObjectKey& policy) = 0;

  // What `make` gives, checked as a proxy would. It is made once for all who give an equal `key`.
  virtual const SharedFilters& ShareFilters(
      FilterKey key, absl::FunctionRef<std::vector<v1::Resource>()> make) = 0;
  // Null if no proxy has any.
  virtual const FilterFailure* FailureOf(const std::string& filter) = 0;

  // Of the routes that make this claim, the one with precedence.
  virtual const model::Object* FirstClaimant(const Claim& claim) = 0;

 private:
  virtual Objects Members(const ListKey& list) = 0;
};

}  // namespace cuttle::translate
