#include "agent/translate/ingress/claims.h"

namespace cuttle::translate::ingress {

void AwaitClaims(View&) {}
std::vector<model::Object> DeriveClaims(View&) { return {}; }

}  // namespace cuttle::translate::ingress
