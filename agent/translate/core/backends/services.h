#pragma once

#include <set>
#include <string>

#include "agent/model/object.h"
#include "agent/translate/core/listeners/lower.h"
#include "agent/translate/core/output.h"
#include "agent/translate/core/problem.h"
#include "agent/translate/core/references.h"
#include "agent/translate/core/routes/overlay.h"
#include "agent/translate/core/view.h"

namespace cuttle::translate {

// Turns one route's references to Services into clusters, for one Gateway. It lives within one
// translation.
class BackendResolver {
 public:
  // Adds the clusters, and what they need, to `output`.
  BackendResolver(const Scope& scope, View& view, Output& output)
      : parent_(scope.parent), opaque_(scope.opaque), view_(view), output_(output) {}

  struct Use {
    bool grpc = false;
    // The policies of the rule whose backend it is. Null for a mirror or a call-out.
    const policy::Effective* effective = nullptr;
  };

  // The cluster's name, or else nothing and an entry in `unresolved`. A Service that has refused
  // endpoints gets both.
  std::string Resolve(const Referrer& from, const model::Ref& ref, int port, const Use& use,
                      Problems& unresolved);

  // Every policy on a Service that was referred to.
  [[nodiscard]] const std::set<model::ObjectKey>& policies() const { return policies_; }

 private:
  struct Target {
    model::ObjectKey service;
    model::Port port;
    Use use;
    bool http2 = false;
    const BackendTls* tls = nullptr;
  };

  std::optional<Problem> FindPort(const Referrer& from, const model::Ref& ref, Target& target);
  std::optional<Problem> ChooseProtocol(const Referrer& from, Target& target);
  std::string AddCluster(const Target& target, bool stream);

  const Parent& parent_;
  bool opaque_;
  View& view_;
  Output& output_;
  std::set<model::ObjectKey> policies_;
};

}  // namespace cuttle::translate
