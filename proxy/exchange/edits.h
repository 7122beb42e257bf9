#pragma once

#include <optional>
#include <string_view>

#include "proxy/exchange/peer.h"
#include "proxy/http/message.h"
#include "proxy/routing/actions.h"

// A route's changes to messages: headers, paths and redirects.
namespace cuttle::exchange {

// The added text stays in `edits`, so its route must be pinned.
void ApplyEdits(const routing::HeaderEdits& edits, http::Headers& headers);

// `matched` is the length of the prefix of `path` that the route matched. Nothing if the result
// is not a path, or a substitution has made a dot segment of the client's text.
std::optional<std::string_view> EditPath(const routing::PathEdit& edit, std::string_view path,
                                         size_t matched, http::Arena& arena);

// The value of Location. `path` has been edited already.
std::string_view RedirectLocation(const routing::Redirect& redirect, const Peer& peer,
                                  std::string_view path, http::Request& request);

}  // namespace cuttle::exchange
