#pragma once

#include <string_view>

#include "absl/status/statusor.h"
#include "filters/auth/readings.h"
#include "filters/forward_auth/decision.h"
#include "filters/forward_auth/question.h"
#include "filters/sdk/cuttle_sdk.h"

// Asks a service by envoy.service.auth.v3.Authorization/Check. The messages are in ext_authz.proto.
namespace cuttle::filters::forward_auth {

Question CheckRequest(sdk::Exchange x, auth::Reading reading, const auth::HeaderList& headers,
                      std::string_view body);

// An error means that the service has failed, and has decided nothing.
absl::StatusOr<Decision> ReadCheckResponse(const sdk::CallResult& result);

}  // namespace cuttle::filters::forward_auth
