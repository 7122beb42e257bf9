#pragma once

#include <vector>

#include "agent/translate/core/backends/backend_tls.h"

// BackendTLSPolicy.
namespace cuttle::translate::gateway_api {

BackendTlsResult TranslateBackendTlsPolicy(const model::Object& policy, View& view);

// `gateways` are those with a route to one of the policy's Services.
model::Status BackendTlsPolicyStatus(const BackendTlsResult& result,
                                     const std::vector<model::ObjectKey>& gateways);

}  // namespace cuttle::translate::gateway_api
