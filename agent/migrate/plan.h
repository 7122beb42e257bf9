#pragma once

#include <compare>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "agent/migrate/estate.h"
#include "agent/model/static_config.h"

// What the administrator must set up for Cuttle to serve an estate.
namespace cuttle::migrate {

// The objects of one kind in one namespace may refer to `to`.
struct Grant {
  auto operator<=>(const Grant&) const = default;

  model::Kind from_kind{};
  std::string from_ns;
  model::ObjectKey to;
};

struct Plan {
  model::IngressConfig config;
  // Cuttle's namespace, and the class of its Gateways.
  std::string ns;
  std::string gateway_class;
  bool allow_external_names = false;
  std::set<Grant> grants;
  // Whose arguments it has taken over. Empty if none was found.
  std::string controller;
};

// What the user has said. Each object is "NAMESPACE/NAME", or empty to go by the controller.
struct Choices {
  std::string ns = "cuttle-system";
  std::string gateway_class = "octopus";
  std::vector<std::string> classes;
  bool watch_without_class = false;
  std::vector<std::string> waive;
  std::string config_map;
  std::string tcp_services;
  std::string udp_services;
  std::string default_certificate;
  std::string default_backend;
};

// Takes over the controller's settings, and gives no tenant anything. It adds to the estate's
// warnings and stand-ins.
absl::StatusOr<Plan> FirstPlan(const Choices& choices, Estate& estate);

// Lists each hostname that these Ingresses have in more than one namespace.
void ShareHosts(const std::vector<model::ObjectPtr>& ingresses, Plan& plan);

bool AsksForExternalNames(std::string_view message);

// Adds the grant or the switch that a problem's message asks for. Returns whether that is new.
bool Permit(std::string_view message, Plan& plan);

// The entries of the controller's ConfigMap.
const model::StringMap& ControllerOptions(const Plan& plan, const Estate& estate);

// For the chart.
model::Node HelmValues(const Plan& plan);

// One for each pair of namespaces and kind of referrer.
std::vector<model::Node> ReferenceGrants(const std::set<Grant>& grants);

}  // namespace cuttle::migrate
