#pragma once

#include <vector>

#include "agent/migrate/assessment.h"
#include "agent/translate/emission.h"

namespace cuttle::migrate {

// Gateway API objects for the assessment's Ingresses, with the ReferenceGrants that they need in
// front. They are decoded and rehearsed in place of the Ingresses, and what is then wrong with one
// is among its shortfalls.
std::vector<translate::Emitted> EmitGatewayApi(const Assessment& assessment, const Estate& estate);

}  // namespace cuttle::migrate
