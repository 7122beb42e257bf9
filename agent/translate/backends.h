#pragma once

#include <set>
#include <string>

#include "agent/model/object.h"
#include "agent/translate/gateway.h"
#include "agent/translate/output.h"
#include "agent/translate/problem.h"
#include "agent/translate/references.h"
#include "agent/translate/view.h"

namespace cuttle::translate {

// Turns one route's references to Services into clusters, for one Gateway. It lives within one
// translation.
class BackendResolver {
 public:
  // `opaque`: the route carries bytes that we did not decrypt, so no policy adds TLS to them.
  BackendResolver(const Parent& parent, bool opaque, View& view)
      : parent_(parent), opaque_(opaque), view_(view) {}

  // The cluster's name, or else nothing and an entry in `unresolved`.
  std::string Resolve(const Referrer& from, const model::Ref& ref, int port, Problems& unresolved);

  // The clusters so far, and what they need.
  Output& output() { return output_; }

  // Every policy on a Service that was referred to.
  [[nodiscard]] const std::set<model::ObjectKey>& policies() const { return policies_; }

 private:
  struct Target {
    model::ObjectKey service;
    model::Port port;
    bool http2 = false;
    const BackendTls* tls = nullptr;
  };

  std::optional<Problem> FindPort(const Referrer& from, const model::Ref& ref, Target& target);
  std::optional<Problem> ChooseProtocol(const Referrer& from, Target& target);
  std::string AddCluster(const Target& target);

  const Parent& parent_;
  bool opaque_;
  View& view_;
  Output output_;
  std::set<model::ObjectKey> policies_;
};

}  // namespace cuttle::translate
