#pragma once

#include <memory>
#include <string>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "cuttle/v1/listener.pb.h"
#include "cuttle/v1/route.pb.h"
#include "proxy/routing/route.h"
#include "proxy/routing/table.h"

// From a snapshot's messages to what workers use. Pure, but for finding clusters and filters.
namespace cuttle::routing {

using FindCluster = absl::FunctionRef<std::shared_ptr<upstream::Cluster>(const std::string& name)>;

using FindFilter = absl::FunctionRef<std::shared_ptr<filter::Slot>(const std::string& name)>;

// A rule that does not compile keeps the matches that do, and fails. `problem` gets the first.
// Leaves `meter` and `series` to the caller.
std::shared_ptr<Route> CompileRoute(const std::string& name, const v1::Route& route,
                                    FindCluster find_cluster, FindFilter find_filter,
                                    absl::Status& problem);

// Leaves `tls` to the caller. Null if it is not even known where the listener would listen; with
// any other problem it keeps its place, and is marked as failed.
std::shared_ptr<ListenerConfig> CompileListenerConfig(const v1::Listener& listener,
                                                      absl::Status& problem);

absl::StatusOr<std::shared_ptr<const re2::RE2>> CompileRegex(const std::string& text,
                                                             bool captures);
absl::StatusOr<Match> CompileMatch(const v1::Match& match);
absl::StatusOr<Actions> CompileActions(const v1::Actions& actions, FindCluster find_cluster);
absl::StatusOr<Affinity> CompileAffinity(const v1::Affinity& affinity);
// For a rule that is otherwise complete. Null if it is open to all.
std::unique_ptr<const Guards> CompileGuards(const v1::Rule& source, const Rule& rule,
                                            FindFilter find_filter);

}  // namespace cuttle::routing
