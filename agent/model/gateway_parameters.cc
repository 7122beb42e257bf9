#include "agent/model/gateway_parameters.h"

#include <algorithm>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/substitute.h"
#include "common/digest.h"

namespace cuttle::model {
namespace {

constexpr size_t kMaxLabel = 63;
constexpr size_t kHashLength = 10;
constexpr int kDefaultOctopusPort = 8080;

// Adds the GatewayParameters that `ref` names, and returns their isolation.
std::string_view Follow(const Ref& ref, std::string_view ns, std::string_view field,
                        ObjectLookup find, ResolvedParameters& parameters) {
  const std::optional<ObjectKey> key = ref.Resolve(ns);
  std::string fault;
  if (!key || key->kind != Kind::kGatewayParameters) {
    fault = absl::StrCat("the kind ", ref.QualifiedKind(),
                         " is not supported. Name a cuttle.dev/GatewayParameters, or remove the "
                         "reference.");
  } else if (key->ns.empty()) {
    fault = "GatewayParameters are in a namespace. Name it.";
  } else if (const Object* object = find(*key); object == nullptr) {
    fault = absl::StrCat(key->ToString(), " does not exist. Create it, or correct the name.");
  } else if (!object->unsupported.empty()) {
    // It may be a misspelt "isolation", or what keeps a load balancer private.
    const Unsupported& first = object->unsupported.front();
    fault = absl::StrCat("in ", key->ToString(), ", ", first.field, ": ", first.message);
  } else {
    parameters.sources.push_back(*key);
    return object->as<GatewayParameters>().isolation;
  }
  parameters.faults.push_back(absl::StrCat(field, ": ", fault));
  return "";
}

// The shared address may be public, and what a Gateway asks of its own may be that it is not. A
// class's parameters are exempt, since they hold defaults for its dedicated Gateways.
void RefuseOwnInfrastructure(const Gateway& gateway, ObjectLookup find,
                             ResolvedParameters& parameters) {
  constexpr std::string_view kRefusal =
      " is only for a dedicated Gateway, so this one is not served. Remove it, or name "
      "GatewayParameters with isolation: dedicated.";
  for (const std::string& field : gateway.infrastructure_fields) {
    parameters.faults.push_back(absl::StrCat(field, ": this", kRefusal));
  }
  if (!gateway.parameters) return;
  const ObjectKey& key = parameters.sources.back();
  for (const std::string& name : find(key)->as<GatewayParameters>().dedicated_fields) {
    parameters.faults.push_back(absl::StrCat("spec.infrastructure.parametersRef: spec.", name,
                                             " of ", key.ToString(), kRefusal));
  }
}

std::string WithHash(std::string_view prefix, std::string_view identity) {
  return absl::StrCat(prefix.substr(0, kMaxLabel - kHashLength - 1), "-",
                      HexDigest(identity).substr(0, kHashLength));
}

}  // namespace

ResolvedParameters ResolveClassParameters(const Object& gateway_class, ObjectLookup find) {
  ResolvedParameters parameters;
  if (const auto& ref = gateway_class.as<GatewayClass>().parameters) {
    parameters.dedicated = Follow(*ref, "", "spec.parametersRef", find, parameters) == "dedicated";
  }
  return parameters;
}

ResolvedParameters ResolveParameters(const Object& gateway, const Object* gateway_class,
                                     ObjectLookup find) {
  ResolvedParameters parameters;
  if (gateway_class != nullptr) parameters = ResolveClassParameters(*gateway_class, find);
  if (!parameters.faults.empty()) {
    parameters.faults = {absl::StrCat(
        gateway.key.kind == Kind::kGateway ? "spec.gatewayClassName" : "spec.isolation",
        ": the parameters of ", gateway_class->key.ToString(),
        " are invalid. Its status says why.")};
  }
  const bool octopus = gateway.key.kind != Kind::kGateway;
  const std::string_view field = octopus ? "spec.isolation" : "spec.infrastructure.parametersRef";
  const std::string_view imposed =
      parameters.sources.empty()
          ? std::string_view()
          : find(parameters.sources.front())->as<GatewayParameters>().isolation;
  std::string_view own;
  if (octopus) {
    if (!gateway.as<OctopusGateway>().dedicated) return {};
    own = "dedicated";
  } else if (const auto& ref = gateway.as<Gateway>().parameters) {
    own = Follow(*ref, gateway.key.ns, field, find, parameters);
  }
  // The class is how the administrator keeps tenants off the edge, or from having pods.
  if (!own.empty() && !imposed.empty() && own != imposed) {
    parameters.faults.push_back(absl::Substitute(
        "$0: isolation is $1 in $2, and $3 in the class's $4. Remove one of the two.", field, own,
        (octopus ? gateway.key : parameters.sources.back()).ToString(), imposed,
        parameters.sources.front().ToString()));
  }
  parameters.dedicated |= own == "dedicated";
  if (!parameters.dedicated && parameters.faults.empty()) {
    RefuseOwnInfrastructure(gateway.as<Gateway>(), find, parameters);
  }
  return parameters;
}

std::string DedicatedName(const ObjectKey& gateway) {
  // A name ends in one of these suffixes or in a hash, so the three forms cannot collide.
  std::string name =
      absl::StrCat(gateway.name, gateway.kind == Kind::kGateway ? "-cuttle" : "-cuttle-ogw");
  const bool starts_well = absl::ascii_isalpha(name.front());
  if (starts_well && name.size() <= kMaxLabel && !absl::StrContains(name, '.')) return name;
  std::ranges::replace(name, '.', '-');
  return WithHash(starts_well ? name : "g" + name, gateway.ToString());
}

std::string UdpServiceName(std::string_view service) {
  return FitLabel(absl::StrCat(service, "-udp"));
}

std::string Http3ServiceName(std::string_view service) {
  return FitLabel(absl::StrCat(service, "-http3"));
}

std::string FitLabel(std::string_view name) {
  return name.size() <= kMaxLabel ? std::string(name) : WithHash(name, name);
}

bool WantsOnlyClusterIps(const Gateway& gateway) {
  return !gateway.addresses.empty() &&
         std::ranges::all_of(gateway.addresses, [](const Address& address) {
           return address.routability == kClusterRoutability;
         });
}

int DedicatedPort(const OctopusGateway& gateway) {
  return gateway.port != 0 ? gateway.port : kDefaultOctopusPort;
}

}  // namespace cuttle::model
