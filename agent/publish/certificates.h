#pragma once

#include <filesystem>
#include <string_view>

#include "absl/status/status.h"
#include "absl/time/time.h"

namespace cuttle::publish {

// The DNS name in a certificate says which end of the discovery stream it is for.
inline constexpr std::string_view kAgentName = "cuttle-agent";
inline constexpr std::string_view kProxyName = "cuttle-proxy";

// Makes what is missing of ca.{crt,key}, agent.{crt,key} and proxy.{crt,key} in `directory`, and
// renews what has less than a third of its life left at `now`. A replaced CA stays in ca.crt until
// it expires. Keys, and certificates that Cuttle did not make, are never overwritten, but for the
// key of Cuttle's own CA.
//
// Fails if the agent is left without a usable certificate. Processes may share the directory.
absl::Status RenewCertificates(const std::filesystem::path& directory, absl::Time now);

}  // namespace cuttle::publish
