#pragma once

#include <optional>
#include <set>
#include <string>

#include "agent/policy/overlay.h"
#include "agent/translate/core/backends/form.h"
#include "agent/translate/core/backends/result.h"
#include "agent/translate/core/output.h"
#include "agent/translate/core/parent.h"

namespace cuttle::translate {

struct ResolvedBackend {
  // Empty if the reference is broken.
  std::string cluster;
  // What a call-out names it by.
  std::string authority;
  std::optional<v1::Affinity> affinity;

  // Set if a service chooses among its endpoints.
  struct Picker {
    model::ObjectKey pool;
    std::string cluster;
    std::string authority;
    bool fail_open = false;
  };
  std::optional<Picker> picker;
};

// Where the call-outs of a filter go whose config has this `service`, with its namespace.
std::string CalloutClusterOf(const model::Node& service);

// Turns one route's references to Services, XBackends and InferencePools into clusters, for one
// Gateway. It lives within one translation.
class BackendResolver {
 public:
  // Adds the clusters, and what they refer to, to `output`. `opaque`: the route carries bytes that
  // we did not decrypt.
  BackendResolver(const Parent& parent, Traffic traffic, bool opaque, View& view, Output& output)
      : parent_(parent), traffic_(traffic), opaque_(opaque), view_(view), output_(output) {}

  // Gives a cluster, or else an entry in `unresolved`. A backend that lacks some of its endpoints
  // gets both. `effective` has the policies of the rule whose backend it is, and is null for a
  // mirror or a call-out.
  ResolvedBackend Resolve(const BackendRef& ref, const policy::Effective* effective,
                          Problems& unresolved);

  // Adds a CalloutClusterOf for each filter in `effective` that names a Service.
  void AddCalloutClusters(const model::Object& route, const policy::Effective& effective,
                          Problems& unresolved);

  // The backends and their policies that were referred to, and whose status names Gateways.
  [[nodiscard]] const std::set<model::ObjectKey>& used() const { return used_; }

 private:
  struct Target {
    model::ObjectKey key;
    model::Port port;
    // Null for a Service.
    const BackendObject* object = nullptr;
    bool grpc = false;
    bool picker = false;
    bool http2 = false;
    const BackendTls* tls = nullptr;
    std::optional<model::ObjectKey> client_certificate;
    // It has TLS, and nothing to check the certificate by.
    bool unverified = false;
    // A policy's `backendTls` gives it TLS.
    bool tls_by_setting = false;
    // Null if it goes by the appProtocol.
    const BackendConnection* connection = nullptr;
    // If set, the cluster has this name for every Gateway, and so no Gateway's client certificate.
    std::string fixed_name;
  };

  ResolvedBackend Resolve(const BackendRef& ref, Target target, const policy::Effective* effective,
                          Problems& unresolved);
  void AddPicker(const Target& pool, ResolvedBackend& resolved, Problems& unresolved);

  std::optional<Problem> Find(const BackendRef& ref, bool of_rule, Target& target);
  std::optional<Problem> FindPort(const Referrer& from, const model::Object& object,
                                  Target& target);
  std::optional<Problem> CheckObject(const Referrer& from, Target& target) const;
  std::optional<Problem> ChooseTls(const Referrer& from, Target& target);
  std::optional<Problem> ChooseProtocol(const Referrer& from, Target& target) const;
  // These return a resource's name, or what to add to one.
  std::string AddEndpoints(const Target& target);
  std::string SetConnection(const Target& target, v1::Cluster& cluster);
  std::string SetTls(const Target& target, v1::Cluster& cluster);
  std::string AddCluster(const Target& target, const model::BackendTrafficPolicy* traffic,
                         const policy::Effective* effective);

  const Parent& parent_;
  Traffic traffic_;
  bool opaque_;
  View& view_;
  Output& output_;
  std::set<model::ObjectKey> used_;
};

}  // namespace cuttle::translate
