#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>

#include "agent/model/object.h"
#include "agent/translate/core/problem.h"
#include "cuttle/v1/snapshot.pb.h"

// The part of the route form that says where traffic goes.
namespace cuttle::translate {

// What a route carries.
enum class Traffic : uint8_t { kHttp, kGrpc, kTls, kTcp, kUdp };

constexpr bool CarriesRequests(Traffic traffic) {
  return traffic == Traffic::kHttp || traffic == Traffic::kGrpc;
}

// How to speak to a Service, for a front end that does not go by its appProtocol. A
// BackendTLSPolicy replaces all that this says of TLS but the client certificate.
struct BackendConnection {
  // Without its source, its endpoints and its Secrets.
  v1::Cluster cluster;
  // The front end has checked these two.
  std::optional<model::ObjectKey> ca;
  std::optional<model::ObjectKey> client_certificate;
  // Connect to the Service's own address, if it has one, and not to its pods.
  bool cluster_ip = false;
};

// A backend and its port, as they were written. The core checks the reference.
struct BackendRef {
  Referrer from;
  model::Ref ref;
  int port = 0;
  bool grpc = false;
  // It needs no ReferenceGrant: the administrator has named it, or the grant has been checked.
  bool permitted = false;
  std::optional<BackendConnection> connection;
};

// Backends that are listed by host name or address. The front end has checked each with
// CheckDestination.
struct StaticCluster {
  // The name of the endpoints' resource, with which the cluster's begins.
  std::string name;
  v1::Cluster cluster;
  v1::Endpoints endpoints;
  // Each virtual gateway gets a cluster of its own, and so balances by itself.
  bool per_virtual_gateway = false;
};

// Ports of Services that a filter may choose as a request's backend, in any namespace. An empty
// name and port zero stand for any.
struct ServicePattern {
  auto operator<=>(const ServicePattern&) const = default;

  std::string name;
  int port = 0;
};

}  // namespace cuttle::translate
