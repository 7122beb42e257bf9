#pragma once

#include <set>
#include <string>

#include "agent/policy/overlay.h"
#include "agent/translate/core/backends/form.h"
#include "agent/translate/core/output.h"
#include "agent/translate/core/parent.h"

namespace cuttle::translate {

// Turns one route's references to Services into clusters, for one Gateway. It lives within one
// translation.
class ServiceResolver {
 public:
  // Adds the clusters, and what they refer to, to `output`. `opaque`: the route carries bytes that
  // we did not decrypt.
  ServiceResolver(const Parent& parent, Traffic traffic, bool opaque, View& view, Output& output)
      : parent_(parent), traffic_(traffic), opaque_(opaque), view_(view), output_(output) {}

  // The cluster's name, or else nothing and an entry in `unresolved`. A Service that has refused
  // endpoints gets both. `effective` has the policies of the rule whose backend it is, and is null
  // for a mirror or a call-out.
  std::string Resolve(const ServiceRef& service, const policy::Effective* effective,
                      Problems& unresolved);

  // Every policy on a Service that was referred to.
  [[nodiscard]] const std::set<model::ObjectKey>& policies() const { return policies_; }

 private:
  struct Target {
    model::ObjectKey service;
    model::Port port;
    bool grpc = false;
    bool http2 = false;
    const BackendTls* tls = nullptr;
  };

  std::optional<Problem> FindPort(const Referrer& from, const model::Ref& ref, Target& target);
  std::optional<Problem> ChooseProtocol(const Referrer& from, Target& target);
  std::string AddCluster(const Target& target, const policy::Effective* effective);

  const Parent& parent_;
  Traffic traffic_;
  bool opaque_;
  View& view_;
  Output& output_;
  std::set<model::ObjectKey> policies_;
};

}  // namespace cuttle::translate
