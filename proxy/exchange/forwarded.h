#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "proxy/exchange/peer.h"
#include "proxy/http/message.h"
#include "proxy/io/address.h"

namespace cuttle::exchange {

// Makes X-Forwarded-For, -Proto, -Host, -Port and X-Real-IP true, and returns the client's address:
// the one that everything else in the proxy goes by.
//
// What a peer outside `trusted` says of the client is dropped, and that peer is the client. A
// trusted one is added to X-Forwarded-For, and the client is the nearest hop that is not trusted.
// The hops are read from `address_header`, if one is named.
io::Address SetForwardedHeaders(const Peer& peer, const io::Networks& trusted,
                                http::Request& request, std::string_view address_header = "");

// Before that, keeps what anyone said of the client as X-Original-Forwarded-For and -Host.
void CopyForwardedHeaders(std::string_view address_header, http::Request& request);

// Drops those whose names have anything but letters, digits and '-'.
void RemoveUnusualHeaders(bool allow_underscores, http::Headers& headers);

// Drops all that speaks of the original client.
void RemoveForwardedHeaders(http::Headers& headers);

// Drops what only an authentication filter may say: the usual identity headers, and `others`.
void RemoveIdentityHeaders(const std::vector<std::string>& others, http::Headers& headers);

}  // namespace cuttle::exchange
