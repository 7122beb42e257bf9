#pragma once

#include "filters/ext_proc/settings.h"
#include "filters/sdk/cuttle_sdk.h"

// What the Inference Extension's Endpoint Picker Protocol adds to external processing.
namespace cuttle::filters::ext_proc {

// A picker may send back the headers that it was sent, so a client's would pass for its choice.
void RemoveClientsChoice(sdk::Exchange x);

// Has the request go to the endpoints that the picker has named, once its mutation of the headers
// has been applied. False if it has named none, or not as addresses.
[[nodiscard]] bool FollowChoice(const wire::ProcessingResponse& answer, bool fall_back,
                                sdk::Exchange x);

void ReportServedEndpoint(sdk::Exchange x, wire::ProcessingRequest& message);

}  // namespace cuttle::filters::ext_proc
