#include "proxy/exchange/forwarded.h"

#include <algorithm>

namespace cuttle::exchange {
namespace {

using http::Field;

// Anyone may have written the left of the list, so it is read from the right.
io::Address NearestUntrusted(std::string_view hops, io::Address nearest,
                             const io::Networks& trusted) {
  while (!hops.empty() && trusted.Contains(nearest)) {
    const size_t comma = hops.rfind(',');
    const std::string_view hop = http::Trim(hops.substr(comma + 1));
    hops = comma == std::string_view::npos ? "" : hops.substr(0, comma);
    // Some balancers add the port.
    std::optional<io::Address> address = io::Address::ParseIp(hop);
    if (!address) address = io::Address::Parse(hop);
    if (!address) break;
    nearest = *address;
  }
  return nearest;
}

// The port in the client's URL. That of our listener is another wherever a Service, a load balancer
// or a container maps ports, and backends build their redirects from this.
std::string_view ImpliedPort(const http::Headers& headers) {
  const std::string_view authority = headers.Get(Field::kXForwardedHost).value_or("");
  const std::string_view host = http::HostOf(authority).value_or(authority);
  if (host.size() + 1 < authority.size()) return authority.substr(host.size() + 1);
  std::string_view schemes = *headers.Get(Field::kXForwardedProto);
  return http::EqualsIgnoringCase(http::NextItem(schemes), "https") ? "443" : "80";
}

}  // namespace

void RemoveForwardedHeaders(http::Headers& headers) {
  for (const Field field : {Field::kXForwardedFor, Field::kXForwardedHost, Field::kXForwardedPort,
                            Field::kXForwardedProto, Field::kXRealIp, Field::kForwardedLookalike,
                            Field::kOtherForwarded}) {
    headers.Remove(field);
  }
}

void RemoveIdentityHeaders(const std::vector<std::string>& others, http::Headers& headers) {
  headers.Remove(Field::kIdentity);
  for (const std::string& name : others) headers.RemoveLookalikes(name);
}

void RemoveUnusualHeaders(bool allow_underscores, http::Headers& headers) {
  static constexpr http::CharSet kStrict = http::CharSet::AlphanumericAnd("-");
  static constexpr http::CharSet kWithUnderscore = http::CharSet::AlphanumericAnd("-_");
  const http::CharSet& usual = allow_underscores ? kWithUnderscore : kStrict;
  std::vector<std::string_view> unusual;
  for (const http::Header& header : headers) {
    if (!std::ranges::all_of(header.name, [&](char c) { return usual.Has(c); })) {
      unusual.push_back(header.name);
    }
  }
  for (const std::string_view name : unusual) headers.Remove(name);
}

void CopyForwardedHeaders(std::string_view address_header, http::Request& request) {
  http::Headers& headers = request.head.headers;
  const auto copy = [&](std::string_view from, std::string_view to) {
    const std::string_view value = headers.Joined(from, request.arena, ", ").value_or("");
    headers.RemoveLookalikes(to);
    if (!value.empty()) headers.Add(to, value, Field::kOther);
  };
  copy(address_header.empty() ? "x-forwarded-for" : address_header, "X-Original-Forwarded-For");
  copy("x-forwarded-host", "X-Original-Forwarded-Host");
}

io::Address SetForwardedHeaders(const Peer& peer, const io::Networks& trusted,
                                http::Request& request, std::string_view address_header) {
  http::Headers& headers = request.head.headers;
  io::Address client = peer.address;
  std::string_view hops = peer.ip;
  if (!trusted.Contains(peer.address)) {
    RemoveForwardedHeaders(headers);
    if (!address_header.empty()) headers.RemoveLookalikes(address_header);
  } else {
    // Beside another header, X-Forwarded-For is nobody's word, and that header takes its place.
    const std::string_view name = address_header.empty() ? "x-forwarded-for" : address_header;
    const std::string_view earlier = headers.Joined(name, request.arena, ", ").value_or("");
    client = NearestUntrusted(earlier, client, trusted);
    if (!earlier.empty()) hops = request.arena.Join({earlier, ", ", hops});
    headers.Remove(Field::kXForwardedFor);
  }
  headers.Add("X-Forwarded-For", hops, Field::kXForwardedFor);
  // Load balancers pass these on as the client wrote them, so not even a trusted peer's stay.
  headers.Remove(Field::kForwardedLookalike);
  headers.Remove(Field::kXRealIp);
  headers.Add("X-Real-IP",
              client == peer.address ? peer.ip : request.arena.Copy(client.IpToString()),
              Field::kXRealIp);

  if (!headers.Has(Field::kXForwardedProto)) {
    headers.Add("X-Forwarded-Proto", peer.scheme, Field::kXForwardedProto);
  }
  if (!headers.Has(Field::kXForwardedHost) && !request.head.authority.empty()) {
    headers.Add("X-Forwarded-Host", request.head.authority, Field::kXForwardedHost);
  }
  if (!headers.Has(Field::kXForwardedPort)) {
    headers.Add("X-Forwarded-Port", ImpliedPort(headers), Field::kXForwardedPort);
  }
  return client;
}

}  // namespace cuttle::exchange
