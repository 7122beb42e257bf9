#pragma once

#include <string>
#include <vector>

namespace cuttle::translate {

// The administrator's choices that translation depends on.
struct Options {
  // Only Gateways of this class are served.
  std::string gateway_class = "octopus";
  // If there are any, they replace the config file's classes of Ingresses.
  std::vector<std::string> ingress_classes;
  // Whether Gateways from the cluster may use Secrets. Those from files always may.
  bool terminate_tls = false;
  // Whether ExternalName Services from the cluster may be backends. Those from files always may.
  bool allow_external_names = false;
  // The namespaces that are watched. Empty: all.
  std::vector<std::string> watch_namespaces;
  // IP addresses to bind for a Gateway that names none. Empty: every address.
  std::vector<std::string> bind_addresses;
  // IP addresses or host names at which clients reach the proxies, for Gateways' status.
  // Empty: `bind_addresses`.
  std::vector<std::string> status_addresses;
  // Cuttle's namespace, which is the administrator's. In a pod, the pod's.
  std::string own_namespace = "cuttle-system";
  // Where filter modules are, to check their configs.
  std::vector<std::string> filter_dirs;
  // The Service in `own_namespace` that leads to the shared proxies. Empty: clients reach them
  // directly.
  std::string edge_service;
  // Whether dedicated proxies can dial this agent.
  bool dedicated_gateways = false;
};

}  // namespace cuttle::translate
