#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "agent/translate/emission.h"

namespace cuttle::translate::ingress {

// A reference to a core object from the namespace `from`.
model::Node RefTo(const model::ObjectKey& key, std::string_view from);

// A name that Kubernetes takes, for the objects of a host.
std::string NameForHost(std::string_view hostname);

// The objects that have been emitted. It keeps their names apart.
class Documents {
 public:
  // Returns the name that it got, which begins with `name`.
  std::string Add(model::Kind kind, const std::string& ns, std::string_view name, model::Node spec,
                  const std::vector<Shortfall>& shortfalls = {});

  // A TrafficPolicy with no target. Those who give equal settings and the same `owner` share one,
  // and so its filters' counts.
  std::string AddPolicy(const std::string& ns, std::string_view name, std::string_view owner,
                        model::Node settings);

  // In an order in which it is safe to apply them: policies, routes, and then Gateways.
  std::vector<Emitted> Finish() &&;

 private:
  std::vector<Emitted> documents_;
  std::set<model::ObjectKey> taken_;
  // The last number that was added to each name.
  std::map<model::ObjectKey, int> copies_;
  std::map<std::tuple<std::string, std::string, std::string>, std::string> policies_;
};

}  // namespace cuttle::translate::ingress
