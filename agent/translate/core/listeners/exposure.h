#pragma once

#include <optional>
#include <string>
#include <vector>

#include "agent/model/object.h"
#include "agent/translate/core/problem.h"
#include "agent/translate/core/view.h"

namespace cuttle::translate {

// A Service that leads to a gateway's proxies.
struct FrontService {
  bool operator==(const FrontService&) const = default;

  [[nodiscard]] bool Carries(int port, bool udp) const;

  // "Service NS/NAME".
  std::string name;
  std::vector<model::Address> addresses;
  std::vector<std::string> cluster_ips;
  // It can be reached from outside the cluster.
  bool external = false;
  std::vector<model::Port> ports;
  std::vector<model::ServiceError> errors;
  bool awaits_address = false;
  // It has UDP ports that are kept off the first Service.
  bool for_udp = false;
};

// Which proxies serve a gateway, and whether traffic can reach them yet.
struct Exposure {
  bool operator==(const Exposure&) const = default;

  // What keeps traffic to this port from the proxies, as far as we can know. `field` names the
  // port.
  [[nodiscard]] Problems Obstacles(int port, bool udp, std::string_view field) const;
  // A sentence that says where this port is reached, if that is not at `addresses`.
  [[nodiscard]] std::string OtherAddress(int port, bool udp) const;
  // The same as Obstacles, for HTTP/3. Its clients go to the address that they use for TCP.
  [[nodiscard]] Problems Http3Obstacles(int port, std::string_view field) const;

  // As in v1::Listener.
  std::string dedicated_to;
  // If it is dedicated all the same, its pods were running before, and they go on serving.
  Problems invalid_parameters;

  // "Service NS/NAME", if clients reach the proxies through one.
  std::string service;
  // That Service, and then the one for UDP, as far as they exist.
  std::vector<FrontService> fronts;
  // The one for HTTP/3.
  std::optional<FrontService> http3_front;
  // For the gateway's status.
  std::vector<model::Address> addresses;
  bool only_tls13 = false;
  // Why no traffic arrives yet.
  Problems unreachable;
};

struct ExposureNeeds {
  // It says so itself, and so stays dedicated even if its parameters are invalid.
  bool always_dedicated = false;
  // Set if all of its listeners are UDP, and it asks for no address.
  std::optional<std::vector<int>> only_udp_ports;
  // Its GatewayClass has been deleted, and with it what may have made it dedicated.
  bool class_deleted = false;
};

// The Service that the operator has made for this gateway's own proxies. Null if there is none.
const model::Object* FindDedicatedService(const model::Object& gateway, View& view);

// For an object of ours that model::ResolveParameters takes.
Exposure Expose(const model::Object& gateway, const ExposureNeeds& needs, View& view);

}  // namespace cuttle::translate
