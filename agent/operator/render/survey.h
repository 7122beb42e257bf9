#pragma once

#include <compare>
#include <set>
#include <string>
#include <vector>

#include "agent/model/object.h"
#include "agent/operator/render/component.h"

// Sorts the cluster's Gateways and OctopusGateways by what the operator owes them. Pure.
namespace cuttle::lifecycle {

struct ListenerPort {
  auto operator<=>(const ListenerPort&) const = default;

  // An entry of a Service's `ports`, with a name such as PREFIXtcp-80.
  [[nodiscard]] Node ToServicePort(std::string_view prefix) const;

  int number = 0;
  bool udp = false;
};

struct SurveyedGateway {
  enum class Isolation : uint8_t {
    // It is of another class.
    kNone,
    // Its class or parameters are missing or wrong, or it is being deleted.
    kUnknown,
    kShared,
    kDedicated,
  };

  const Node* document = nullptr;
  model::ObjectPtr object;
  Isolation isolation = Isolation::kNone;
  // GatewayParameters: the class's, then its own.
  std::vector<const Node*> parameters;
  std::vector<std::string> faults;
  // Of its listeners and its accepted ListenerSets'. If it is shared, only of those that the agent
  // has accepted.
  std::set<ListenerPort> ports;
  // Those of them that need the same port on UDP for HTTP/3, as the agent's status says.
  std::set<int> http3_ports;
};

// The kinds that Survey reads.
std::vector<std::string_view> SurveyedKinds();

std::vector<SurveyedGateway> Survey(const Inputs& inputs);

}  // namespace cuttle::lifecycle
