#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cuttle/v1/route.pb.h"
#include "proxy/routing/route.h"

// The parts of a lookup, one at a time. Each puts its one entry into the real structure and asks
// that, so none has rules of its own.
namespace cuttle::explain {

// The attachment's most specific hostname that takes `host`. Empty if it names none.
std::optional<std::string> BestHostname(const v1::Attachment& attachment, std::string_view host);

// Whether the trie leads to the match.
bool ReachesMatch(const routing::Match& match, const http::RequestHead& request);

// The request must reach the condition's match.
bool Holds(const routing::Condition& condition, const http::RequestHead& request);

}  // namespace cuttle::explain
