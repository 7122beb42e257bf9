#pragma once

#include <cstdint>

#include "proxy/http/message.h"
#include "proxy/routing/actions.h"

// An affinity token is "HOST.ISSUED", both in hexadecimal: a hash of the endpoint's address, and
// Unix seconds. Any replica can read it. It needs no signature, since all that it can do is choose
// among the endpoints that the rule would send its bearer to anyway.
namespace cuttle::exchange {

// The host id in the request's token, or zero if it has none that is still good.
uint64_t ReadAffinity(const routing::Affinity& affinity, const http::Headers& request);

void WriteAffinity(const routing::Affinity& affinity, uint64_t host_id, bool secure,
                   http::Arena& arena, http::Headers& response);

}  // namespace cuttle::exchange
