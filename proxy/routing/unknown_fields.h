#pragma once

#include "absl/status/statusor.h"
#include "cuttle/v1/snapshot.pb.h"
#include "proxy/routing/route.h"

// A newer agent may send fields and enum values that this proxy does not know. Any of them could be
// a guard, so what has one fails closed. Pure.
namespace cuttle::routing {

// Names the first unknown field or enum value, at any depth.
absl::Status CheckKnown(const google::protobuf::Message& message);

// For a route that CheckKnown refuses. Marks the rules that have something unknown as failed, or
// all of them if something outside the rules is unknown.
void FailUnknownRules(v1::Resource& route);

// For a match that CheckKnown refuses. The result fits every request that the original could fit
// and ranks at least as high, so no other rule takes its traffic.
absl::StatusOr<Match> CompileUnknownMatch(v1::Match match);

}  // namespace cuttle::routing
