#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/time/time.h"
#include "agent/operator/render/objects.h"

// A component is a pure function from what is in the cluster to what should be. One controller
// for each does the watching, applying and reporting.
namespace cuttle::lifecycle {

struct Variant;

// On all that the operator creates: its namespace, and the component.
inline constexpr std::string_view kOperatorLabel = "cuttle.dev/operator";
inline constexpr std::string_view kComponentLabel = "cuttle.dev/component";

// The operator's flags and stamp.
struct Settings {
  std::string ns = "cuttle-system";
  std::string gateway_class = "octopus";
  // Empty: all.
  std::vector<std::string> watch_namespaces;
  // Empty: there is none.
  std::string edge_service;
  // Where dedicated proxies dial. Empty: the Service cuttle-agent.
  std::string agent;
  // For a dedicated proxy to drain in. This suits the default pre-stop delay and shutdown timeout.
  int grace_seconds = 40;

  std::string registry;
  std::string image_path;
  std::string image_tag;
};

struct Inputs {
  const Settings& settings;
  // Of the kinds that the component reads. Outside the operator's namespace, of the kinds that it
  // writes, only those that it has labelled.
  const Objects& objects;
  const Node& installation;
  // Null if the Installation names one that does not exist.
  const Variant* variant;
  absl::Time now;
};

// What one owner should have.
struct Unit {
  // One of `Inputs::objects`, or the Installation.
  const Node* owner = nullptr;
  // In the order to apply them. Whatever else the component made for the owner is deleted.
  std::vector<Node> objects;
  // `objects` is not the whole list, so nothing is deleted.
  bool partial = false;
  // The objects follow from their own last content, so each is written only if it is still as it
  // was read, and those before it were written.
  bool guarded = false;
  // Fields for objects of someone else's, which are never created or deleted.
  std::vector<Node> contributions;

  // Sentences for users: what they must fix, and what is under way.
  std::vector<std::string> faults;
  std::vector<std::string> waits;
  bool available = true;
  // Faults that the agent reports in the owner's own status. Only `cuttle render` shows them.
  std::vector<std::string> refusals;
};

struct Plan {
  std::vector<Unit> units;
  // False if the component is turned off, and so has no status.
  bool enabled = true;
  // When to render again even if nothing changes.
  absl::Time next = absl::InfiniteFuture();
};

struct Component {
  // Of its CuttleStatus.
  std::string_view name;
  // Kinds. It also reads those that it writes, and the Installation.
  std::vector<std::string_view> reads;
  std::vector<std::string_view> writes;
  std::function<Plan(const Inputs&)> render;
};

// One of a unit's sentences, with the name of its gateway if it has one.
std::string Attributed(const Unit& unit, const std::string& sentence);

// Marks `object` as made by `component` for `owner`.
void Own(const Node& owner, std::string_view component, const Settings& settings, Node& object);

// Whether `object` has the OwnerReference that Own gives.
bool IsOwnedBy(const Node& object, const Node& owner);

}  // namespace cuttle::lifecycle
