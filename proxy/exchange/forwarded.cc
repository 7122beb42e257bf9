#include "proxy/exchange/forwarded.h"

#include "absl/strings/str_split.h"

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

constexpr int kMaxPasses = 8;

// Every Cuttle goes by one name, so that a loop through several replicas counts as well.
int CountPasses(const http::Headers& headers) {
  int passes = 0;
  for (const http::Header& header : headers) {
    if (header.field != Field::kVia) continue;
    for (const std::string_view item : absl::StrSplit(header.value, ',')) {
      passes += http::Trim(item).ends_with(" cuttle");
    }
  }
  return passes;
}

constexpr std::string_view ViaOf(http::Version version) {
  if (version == http::Version::kHttp2) return "2 cuttle";
  return version == http::Version::kHttp11 ? "1.1 cuttle" : "1.0 cuttle";
}

}  // namespace

bool AddVia(http::RequestHead& head) {
  if (head.headers.Has(Field::kVia) && CountPasses(head.headers) >= kMaxPasses) return false;
  head.headers.Add("Via", ViaOf(head.version), Field::kVia);
  return true;
}

void RemoveForwardedHeaders(http::Headers& headers) {
  headers.Remove(Field::kXForwardedFor);
  headers.Remove(Field::kXForwardedHost);
  headers.Remove(Field::kXForwardedProto);
  headers.Remove(Field::kOtherForwarded);
}

void RemoveIdentityHeaders(const std::vector<std::string>& others, http::Headers& headers) {
  headers.Remove(Field::kIdentity);
  for (const std::string& name : others) headers.RemoveLookalikes(name);
}

io::Address SetForwardedHeaders(const Peer& peer, const io::Networks& trusted,
                                http::Request& request) {
  http::Headers& headers = request.head.headers;
  io::Address client = peer.address;
  std::string_view hops = peer.ip;
  if (!trusted.Contains(peer.address)) {
    RemoveForwardedHeaders(headers);
  } else if (const auto earlier = headers.Joined("x-forwarded-for", request.arena, ", ")) {
    client = NearestUntrusted(*earlier, client, trusted);
    if (!earlier->empty()) hops = request.arena.Join({*earlier, ", ", hops});
    headers.Remove(Field::kXForwardedFor);
  }
  headers.Add("X-Forwarded-For", hops, Field::kXForwardedFor);
  if (!headers.Has(Field::kXForwardedProto)) {
    headers.Add("X-Forwarded-Proto", peer.scheme, Field::kXForwardedProto);
  }
  if (!headers.Has(Field::kXForwardedHost) && !request.head.authority.empty()) {
    headers.Add("X-Forwarded-Host", request.head.authority, Field::kXForwardedHost);
  }
  return client;
}

}  // namespace cuttle::exchange
