#pragma once

#include <cstdint>

#include "proxy/http/message.h"
#include "proxy/routing/actions.h"

// An affinity token is "HOST.ISSUED" or "HOST.ISSUED.KEY", all in hexadecimal: a hash of the
// endpoint's address, Unix seconds, and a random number. Any replica can read it. It needs no
// signature, since all that it can do is choose among the endpoints that the rule would send its
// bearer to anyway.
namespace cuttle::exchange {

struct AffinityToken {
  // Zero if there is no token.
  uint64_t host = 0;
  // Unless it is zero, the session may be rebalanced: `host` then only tells the backend, and the
  // session belongs to whichever endpoint of that this hashes to.
  uint64_t key = 0;
};

// The request's token, if that is still good.
AffinityToken ReadAffinity(const routing::Affinity& affinity, const http::Headers& request);

void WriteAffinity(const routing::Affinity& affinity, AffinityToken token, bool secure,
                   http::Request& request, http::Headers& response);

}  // namespace cuttle::exchange
