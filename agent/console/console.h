#pragma once

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "agent/console/loopback_server.h"

namespace cuttle::inspect {
class Inspector;
}

namespace cuttle::console {

// Serves the console's page, and under /api/ the JSON of the Inspect methods that it calls.
//
// It does not know its callers. So it listens only on loopback, and keeps other sites' pages from
// using a browser to reach it: by their own name, through DNS, or by ours.
//
// `address` is as in "localhost:9906", "127.0.0.1:9906" or "[::1]:9906". The inspector must outlive
// the server.
absl::StatusOr<std::unique_ptr<LoopbackServer>> Serve(const std::string& address,
                                                      inspect::Inspector& inspector);

}  // namespace cuttle::console
