#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "agent/model/object.h"
#include "agent/translate/core/problem.h"
#include "agent/translate/core/view.h"

// Where an object may have a proxy connect to, when it gives a host name or an address in place of
// a backendRef. A tenant's object may name:
//
//   - a Service of its own namespace, by its DNS name, its cluster IP or the address of a pod;
//   - a Service of another namespace in the same ways, if a ReferenceGrant there allows it;
//   - anything else only with kubernetes.allow_external_names.
//
// A Service can itself lead elsewhere, as an ExternalName or through hand-written EndpointSlices.
// Those must obey the same rules, whoever names the Service.
namespace cuttle::translate {

// `host` is a DNS name or an IP address without brackets.
std::optional<Problem> CheckDestination(const Referrer& from, std::string_view host, View& view);

// A problem if the Service leads to anything that its namespace may not name. For a Service whose
// endpoints Kubernetes keeps, a change of pods does not rerun the caller.
std::optional<Problem> CheckService(const Referrer& from, const model::ObjectKey& service,
                                    View& view);

// The same for a Service whose endpoints the proxies are given, which leaves out those that are
// refused. This only reports the first of them, and does not search a long list to its end.
std::optional<Problem> FindRefusedEndpoint(const Referrer& from, const model::ObjectKey& service,
                                           View& view);

// Whether a proxy may be given this address of one of the Service's EndpointSlices.
bool IsPermittedEndpoint(const model::Object& service, const model::Object& slice,
                         const std::string& address, View& view);

}  // namespace cuttle::translate
