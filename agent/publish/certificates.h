#pragma once

#include <filesystem>

#include "absl/status/status.h"
#include "absl/time/time.h"
#include "agent/model/contract.h"

namespace cuttle::publish {

// Makes what is missing of ca.{crt,key}, agent.{crt,key} and proxy.{crt,key} in `directory`, and
// renews what has less than a third of its life left at `now`. A replaced CA stays in ca.crt until
// it expires. Keys, and certificates that Cuttle did not make, are never overwritten, but for the
// key of Cuttle's own CA.
//
// Fails if the agent is left without a usable certificate. Processes may share the directory.
absl::Status RenewCertificates(const std::filesystem::path& directory, absl::Time now);

}  // namespace cuttle::publish
