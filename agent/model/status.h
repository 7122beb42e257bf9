#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "agent/model/kind.h"

// What the agent has to say about an object, as plain values without timestamps.
namespace cuttle::model {

struct Condition {
  enum class State : uint8_t { kTrue, kFalse, kUnknown };

  bool operator==(const Condition&) const = default;

  std::string type;
  // Unknown only while a proxy's ACK is awaited. It does not replace what a proxy's earlier ACK
  // showed of the same generation, as after a restart.
  State state = State::kTrue;
  std::string reason;
  std::string message;
};

// With the API server's defaults, and otherwise as the user wrote it. Empty and zero mean unset,
// except that an empty group is the core group.
struct ParentRef {
  bool operator==(const ParentRef&) const = default;

  std::string group;
  std::string kind;
  std::string ns;
  std::string name;
  std::string section_name;
  int port = 0;
};

struct ParentStatus {
  bool operator==(const ParentStatus&) const = default;

  ParentRef ref;
  std::vector<Condition> conditions;
};

// The type of the condition that a listener's `claim` is written as.
inline constexpr std::string_view kClaimedCondition = "cuttle.dev/Claimed";

struct ListenerStatus {
  bool operator==(const ListenerStatus&) const = default;

  std::string name;
  std::vector<Kind> supported_kinds;
  int attached_routes = 0;
  std::vector<Condition> conditions;
  // The port and hostname that it has been given, if any. Every agent reads this back, and so knows
  // who had a hostname first. A tenant cannot write it, as status is a subresource.
  std::string claim;
};

struct Address {
  bool operator==(const Address&) const = default;

  // "IPAddress" or "Hostname".
  std::string type;
  std::string value;
  // From where it can be reached, in Gateway API's words. Empty: no promise.
  std::string routability;
};

// An address with this routability is a Service's cluster IP.
inline constexpr std::string_view kClusterRoutability = "Cluster";

struct Status {
  bool operator==(const Status&) const = default;

  ObjectKey key;
  // An object from a file has nowhere to write its status.
  Origin origin = Origin::kFile;
  std::string uid;
  // The observedGeneration of every condition.
  int64_t generation = 0;

  // GatewayClass, Gateway, ListenerSet and the Octopus kinds.
  std::vector<Condition> conditions;
  // GatewayClass. Sorted.
  std::vector<std::string> supported_features;
  // Gateway and ListenerSet.
  std::vector<ListenerStatus> listeners;
  // Gateway.
  std::vector<Address> addresses;
  std::optional<int> attached_listener_sets;

  // A route's `parents` or a policy's `ancestors`: all of our entries, which may be none.
  std::vector<ParentStatus> parents;
  // Parents that another installation with the same controllerName may serve. Their entries are
  // left alone. Any other entry with our controllerName that is not in `parents` is stale.
  std::vector<ParentRef> foreign_parents;

  // Faults that no condition can carry, such as a missing parent. For the log and `validate`.
  std::vector<std::string> notes;
};

// The store and the status writer share one.
using StatusPtr = std::shared_ptr<const Status>;

}  // namespace cuttle::model
