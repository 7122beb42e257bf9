#pragma once

#include <string>
#include <string_view>

#include "cuttle/v1/inspect.pb.h"

// The values that hold for a request, each with the object that gave it. Fields are named as a
// TrafficPolicy names them, and a value that is left at its default is not listed. Pure.
namespace cuttle::inspect {

using Values = google::protobuf::RepeatedPtrField<v1::Explanation::Value>;

// What no policy gave is the route's own.
void AddValues(const v1::Rule& rule, const v1::Source& route, Values& values);
void AddValues(const v1::Cluster& cluster, const v1::Rule& rule, Values& values);
// The snapshot does not say who gave these.
void AddValues(const v1::ClientSettings& clients, Values& values);

v1::Explanation::Filter Describe(const v1::Filter& filter);

// Whether it is an ip_rules that refuses this client.
bool RefusesClient(const v1::Filter& filter, const std::string& address, std::string_view method);

}  // namespace cuttle::inspect
