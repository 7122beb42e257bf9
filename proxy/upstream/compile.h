#pragma once

#include <memory>

#include "absl/status/statusor.h"
#include "cuttle/v1/cluster.pb.h"
#include "proxy/upstream/config.h"
#include "proxy/upstream/probe.h"

// From a snapshot's messages to this folder's types.
namespace cuttle::upstream {

absl::StatusOr<Settings> CompileSettings(const v1::Cluster& cluster,
                                         std::shared_ptr<const tls::ClientContext> tls);

absl::StatusOr<Probe::Options> CompileCheck(const v1::HealthCheck& check, const Settings& settings);

// The first address that this machine has a route to, else the first. For a DNS name, the port.
absl::StatusOr<io::Address> ChooseAddress(const v1::Endpoint& endpoint);

}  // namespace cuttle::upstream
