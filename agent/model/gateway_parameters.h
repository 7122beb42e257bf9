#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "agent/model/object.h"

// What the agent and the operator must agree on: which gateways are dedicated, and what their
// objects are called. Pure.
namespace cuttle::model {

// Null if there is no such object.
using ObjectLookup = absl::FunctionRef<const Object*(const ObjectKey&)>;

struct ResolvedParameters {
  // The GatewayParameters that apply: the class's, then the Gateway's own.
  std::vector<ObjectKey> sources;
  bool dedicated = false;
  // "FIELD: the cause and the fix." With any, `dedicated` says nothing.
  std::vector<std::string> faults;
};

ResolvedParameters ResolveClassParameters(const Object& gateway_class, ObjectLookup find);

// For a Gateway or an OctopusGateway. A null `gateway_class` adds nothing.
ResolvedParameters ResolveParameters(const Object& gateway, const Object* gateway_class,
                                     ObjectLookup find);

// Of the Deployment, Service and ServiceAccount of a dedicated Gateway or OctopusGateway. It is a
// DNS label, and no other gateway in the namespace has it.
std::string DedicatedName(const ObjectKey& gateway);

// Of the second Service, which has the UDP ports that are kept off `service`. It is no gateway's
// DedicatedName.
std::string UdpServiceName(std::string_view service);

// Likewise, of the Service that has the UDP ports of HTTP/3 at the address of `service`.
std::string Http3ServiceName(std::string_view service);

// `name` if a label's value can be that long, and otherwise its beginning and a hash.
std::string FitLabel(std::string_view name);

// Whether it asks for addresses, and for none that can be reached from outside the cluster.
bool WantsOnlyClusterIps(const Gateway& gateway);

// Of a dedicated OctopusGateway's one listener.
int DedicatedPort(const OctopusGateway& gateway);

}  // namespace cuttle::model
