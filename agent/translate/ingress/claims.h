#pragma once

#include <vector>

#include "agent/translate/core/view.h"

// The record of which namespace has each host. An Ingress's age alone would let an older one take a
// host by an edit, and its status has no room for a claim.
namespace cuttle::translate::ingress {

// Has the translation wait until the record has been read.
void AwaitClaims(View& view);

// A HostClaim for each of its entries.
std::vector<model::Object> DeriveClaims(View& view);

}  // namespace cuttle::translate::ingress
