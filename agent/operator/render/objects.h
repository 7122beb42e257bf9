#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "agent/model/kind.h"
#include "agent/operator/render/document.h"

// The kinds that the operator reads and writes, and what it knows of the cluster.
namespace cuttle::lifecycle {

using model::ApiVersion;
using model::KindInfo;

// Those that the agent does not read. Their `kind` means nothing.
extern const KindInfo kInstallation;
extern const KindInfo kCuttleStatus;
extern const KindInfo kDeployment;
extern const KindInfo kServiceAccount;
extern const KindInfo kAutoscaler;
extern const KindInfo kDisruptionBudget;
extern const KindInfo kNetworkPolicy;

// Any of the above, or of the agent's. Null for another.
const KindInfo* FindKind(std::string_view name);

// With its kind, the best version, and a name.
Node NewObject(const KindInfo& kind, std::string_view ns, std::string_view name);

inline const std::string& NameOf(const Node& object) { return object["metadata"]["name"].text; }
inline const std::string& UidOf(const Node& object) { return object["metadata"]["uid"].text; }
inline const std::string& NamespaceOf(const Node& object) {
  return object["metadata"]["namespace"].text;
}
// "Gateway shop/web".
std::string Describe(const Node& object);
// The OwnerReference of its controller, or a null node.
const Node& ControllerOf(const Node& object);
// One entry of its `status.conditions`, or a null node.
const Node& ConditionOf(const Node& object, std::string_view type);

// A Secret's `data`, decoded. Empty if it is missing.
std::string SecretValue(const Node& secret, std::string_view key);

// Documents by kind and name. A copy shares the documents, which never change.
class Objects {
 public:
  // By namespace and name.
  using Table = std::map<std::pair<std::string, std::string>, std::shared_ptr<const Node>>;

  // A null node if there is none.
  [[nodiscard]] const Node& Get(std::string_view kind, std::string_view ns,
                                std::string_view name) const;
  [[nodiscard]] const Table& All(std::string_view kind) const;

  void Add(Node object);
  void Remove(std::string_view kind, const std::string& ns, const std::string& name);
  // Takes all of one kind from `other`.
  void Copy(std::string_view kind, const Objects& other);

 private:
  std::map<std::string, Table, std::less<>> tables_;
};

}  // namespace cuttle::lifecycle
