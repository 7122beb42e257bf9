#pragma once

#include "agent/translate/core/routes/form.h"

// The filters that rules, backends and listeners have in common. `filter` says whose it is, and
// where it stands.
namespace cuttle::translate::gateway_api {

void AddExtension(const Referrer& filter, const model::Ref& ref, View& view, FilterRefs& refs);

void AddExternalAuth(const Referrer& filter, const model::ExternalAuth& auth, View& view,
                     FilterRefs& refs, Problems& degraded);

}  // namespace cuttle::translate::gateway_api
