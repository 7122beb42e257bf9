#pragma once

#include <string>

#include "agent/model/octopus.h"
#include "agent/policy/overlay.h"
#include "cuttle/v1/snapshot.pb.h"

// Writes effective settings into the snapshot's messages, with where each came from. A field is
// copied by reflection to where the schema says, so most need no code here. Pure.
namespace cuttle::policy {

void SetDuration(model::Duration value, google::protobuf::Duration& duration);
void SetCors(const model::Cors& cors, v1::Cors& out);
void SetSource(const model::ObjectKey& key, v1::Source& source);

// Timeouts, retries, affinity, CORS and the rewrite. What `rule` has already is the route's own,
// and gives way only to a layer that overrides.
void ApplyToRule(const Effective& effective, v1::Rule& rule);

// Returns what to add to the cluster's name, which is nothing if nothing was changed. `stream`: it
// is for a TLS or TCP listener.
std::string ApplyToCluster(const Effective& effective, bool stream, v1::Cluster& cluster);

// Leaves out broken fields: without them a listener believes nobody.
void ApplyToListener(const Effective& effective, v1::ClientSettings& clients);

// For a setting that is a filter, or an entry of "scripts" or "filters". `config` is its Value(),
// with whatever the caller has added. `name` is that of the resource.
v1::Filter FilterOf(const Merged& setting, model::Node config, std::string_view name);

}  // namespace cuttle::policy
