#pragma once

#include <span>

#include "agent/model/object.h"
#include "agent/translate/core/view.h"
#include "cuttle/v1/cluster.pb.h"

namespace cuttle::translate {

// Says which nodes and zones prefer each of a Service's `endpoints`. `sources` has what each was
// made from, in the same order.
//
// As in kube-proxy, the EndpointSlices' hints count if every endpoint has one. Kubernetes writes
// none in a file or for a Service without a selector, so then trafficDistribution is applied to
// each endpoint's own node and zone.
void AddTopology(const model::Service& service, std::span<const model::Endpoint* const> sources,
                 View& view, v1::Endpoints& endpoints);

}  // namespace cuttle::translate
