#pragma once

#include "agent/translate/ingress/rewrites/block.h"

namespace cuttle::translate::ingress {

struct HeaderEdits {
  Nodes request;
  Nodes response;
};

// The edits for a request that ends in the server, the location or one of its branches. If that
// makes a difference, `location` gets steps that note which it is, and the edits depend on those.
HeaderEdits MergeBlockHeaders(const Block& server, Block& location);

}  // namespace cuttle::translate::ingress
