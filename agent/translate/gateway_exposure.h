#pragma once

#include <string>
#include <vector>

#include "agent/model/object.h"
#include "agent/translate/problem.h"
#include "agent/translate/view.h"

namespace cuttle::translate {

// Which proxies serve a gateway, and how far the way to them is open.
struct Exposure {
  bool operator==(const Exposure&) const = default;

  // Whether traffic to this port reaches the proxies, as far as we can know.
  [[nodiscard]] bool Carries(int port, bool udp) const;

  // As in v1::Listener.
  std::string dedicated_to;
  // If it is dedicated all the same, its pods were running before, and they go on serving.
  Problems invalid_parameters;

  // "Service NS/NAME", if one stands before the proxies. The rest is that Service's.
  std::string service;
  std::vector<model::Address> addresses;
  std::vector<model::Port> ports;
  bool only_tls13 = false;
  // Why no traffic arrives yet.
  Problems unreachable;
};

// For a Gateway of ours, or an OctopusGateway.
Exposure Expose(const model::Object& gateway, View& view);

// A dedicated OctopusGateway as a Gateway with one HTTP listener, under its own key. Null if it is
// served as shared.
model::ObjectPtr AsDedicatedGateway(const model::Object& octopus_gateway, View& view);

}  // namespace cuttle::translate
